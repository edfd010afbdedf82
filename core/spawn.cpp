#include "core/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "core/error.h"
#include "core/files.h"
#include "core/process.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr int kChildFailed = 127;

void close_all_but(const std::vector<int>& keep) {
  std::vector<int> open_now;
  if (const auto self = Process::find(getpid())) open_now = self->descriptors();
  for (const int fd : open_now) {
    if (fd > STDERR_FILENO && std::ranges::find(keep, fd) == keep.end()) close(fd);
  }
}

void redirect(int stream, int to) {
  const Fd null = to < 0 ? open_file("/dev/null", O_RDWR) : Fd();
  if (dup2(to < 0 ? null.get() : to, stream) < 0) throw_errno("cannot redirect stream {}", stream);
}

pid_t checked_fork() {
  const pid_t pid = fork();
  if (pid < 0) throw_errno("cannot start a process");
  return pid;
}

/// Forks, and waits until the child has finished `body` or called exec. If `body` throws, the child
/// is reaped and the error is rethrown in the parent.
pid_t fork_and_confirm(const std::function<void(int report)>& body) {
  Pipe report;
  const pid_t pid = checked_fork();
  if (pid == 0) {
    try {
      body(report.writer.get());
    } catch (const std::exception& error) {
      write_all(report.writer.get(), error.what());
      _exit(kChildFailed);
    }
    _exit(0);
  }
  report.writer.close();
  std::string failure;
  while (read_some(report.reader.get(), failure) == ReadState::got_data) {
  }
  if (failure.empty()) return pid;
  waitpid(pid, nullptr, 0);
  throw Error("{}", failure);
}

}  // namespace

void reset_signals() {
  for (int number = 1; number < NSIG; ++number) std::ignore = std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void exec_program(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  execvp(words.at(0).c_str(), argv.data());
}

pid_t spawn(const Command& command) {
  return fork_and_confirm([&](int report) {
    reset_signals();
    redirect(STDIN_FILENO, command.input);
    redirect(STDOUT_FILENO, command.output);
    redirect(STDERR_FILENO, command.errors);
    for (const auto& [name, value] : command.env) setenv(name.c_str(), value.c_str(), 1);
    if (!command.cwd.empty() && chdir(command.cwd.c_str()) != 0) {
      throw_errno("cannot enter {}", command.cwd);
    }
    if (command.before_exec) command.before_exec();
    std::vector<int> keep = command.more_descriptors;
    for (const int fd : keep) fcntl(fd, F_SETFD, 0);
    keep.push_back(report);
    close_all_but(keep);
    exec_program(command.argv);
    throw_errno("cannot run {}", command.argv[0]);
  });
}

pid_t fork_into(const std::function<int()>& body, const std::vector<int>& keep) {
  const pid_t pid = checked_fork();
  if (pid != 0) return pid;
  int code = kChildFailed;
  try {
    redirect(STDIN_FILENO, -1);
    redirect(STDOUT_FILENO, -1);
    close_all_but(keep);
    code = body();
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, fmt::format("{}\n", error.what()));
  }
  _exit(code);
}

Child::~Child() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<ExitStatus> Child::wait(Duration timeout) {
  const Duration deadline = monotonic_now() + timeout;
  for (Duration pause = 100us; !status_; pause = std::min<Duration>(pause * 2, 2ms)) {
    int status = 0;
    const pid_t reaped = waitpid(pid_, &status, WNOHANG);
    if (reaped != 0) {
      status_ = reaped == pid_ ? ExitStatus::from_wait(status) : ExitStatus{};
    } else if (monotonic_now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(pause);
    }
  }
  return status_;
}

Captured capture(Command command, Duration timeout) {
  const Duration deadline = monotonic_now() + timeout;
  std::array<Pipe, 2> pipes;
  command.output = pipes[0].writer.get();
  command.errors = pipes[1].writer.get();
  Child child(spawn(command));
  std::array<pollfd, 2> streams{};
  std::array<std::string, 2> texts;
  for (size_t i = 0; i < pipes.size(); ++i) {
    pipes[i].writer.close();
    streams[i] = {.fd = pipes[i].reader.get(), .events = POLLIN};
  }
  while ((streams[0].fd >= 0 || streams[1].fd >= 0) && monotonic_now() < deadline) {
    if (poll(streams.data(), streams.size(), 100) <= 0) continue;
    for (size_t i = 0; i < streams.size(); ++i) {
      if (streams[i].revents != 0 && read_some(streams[i].fd, texts[i]) == ReadState::ended) {
        streams[i].fd = -1;
      }
    }
  }
  const auto status = child.wait(deadline - monotonic_now());
  if (!status) throw Error("{} did not end within {}", command.argv[0], exact_text(timeout));
  return {*status, std::move(texts[0]), std::move(texts[1])};
}

std::optional<std::string> try_in_child(const std::function<void()>& attempt) {
  try {
    int status = 0;
    waitpid(fork_and_confirm([&](int /*report*/) { attempt(); }), &status, 0);
    if (status == 0) return std::nullopt;
    return "the attempt " + ExitStatus::from_wait(status).describe();
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace stressrig
