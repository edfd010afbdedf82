// The job's parent process. It starts the job, a relay and a recorder, and then only forwards
// signals and waits.

#include "harness/commands/watch/watch.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "core/host/host.h"
#include "core/spawn.h"
#include "core/text.h"
#include "harness/commands/watch/recorder.h"
#include "harness/commands/watch/relay.h"
#include "harness/commands/watch/task.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// How long the recorder has to store and print its result.
constexpr Duration kShutdownTimeout = 5s;
/// The exit code of the recorder and of `watch` if the job was ended as hung. `timeout` uses it
/// too.
constexpr int kEndedOnHang = 124;

/// The signals that another process may intend for the job.
std::vector<int> passed_signals() {
  std::vector<int> signals{SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2,  SIGALRM,
                           SIGTERM, SIGCONT, SIGTSTP, SIGURG,  SIGXCPU, SIGWINCH, SIGPWR};
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) signals.push_back(signal);
  return signals;
}

std::vector<int> with_sigchld(std::vector<int> signals) {
  signals.push_back(SIGCHLD);
  return signals;
}

sigset_t current_mask() {
  sigset_t mask;
  sigprocmask(SIG_SETMASK, nullptr, &mask);
  return mask;
}

/// Applies the signal's default action to this process.
void take_default_action(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::ignore = raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

/// If exec fails, exits with 126 or 127, as a shell does.
[[noreturn]] void become_job(const WatchRequest& request, const sigset_t& mask) {
  for (const auto& [signal, ignored] : request.inherited_ignores) {
    std::ignore = std::signal(signal, ignored ? SIG_IGN : SIG_DFL);
  }
  for (const int number : request.closed_streams) close(number);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  exec_program(request.command);
  const int error = errno;
  write_all(STDERR_FILENO, fmt::format("stressrig: cannot run {}: {}\n",
                                       printable(request.command[0]), std::strerror(error)));
  _exit(error == ENOENT ? 127 : 126);
}

class Watcher {
 public:
  /// Throws only before any process has been started.
  Watcher(const WatchRequest& request, const sigset_t& mask)
      : folder_(shared_memory_folder(), MonitorMode::watched),
        job_output_(prepare_job_output(request.closed_streams, folder_.node())),
        relay_(std::move(job_output_.streams), passed_signals(), output_.writer.get(),
               folder_.lock()),
        to_recorder_(events_.writer.get()) {
    std::map<std::string, std::string> env;
    folder_.ask_for(request.observe_options);
    if (request.native_stacks) folder_.ask_for_native_stacks();
    folder_.add_variables(env);
    // Under srun a task is a rank, unless it starts ranks of its own.
    if (const char* task = std::getenv("SLURM_PROCID")) env[probe::kRankVariable] = task;
    // As a subreaper, this process still sees the exit of a rank whose launcher has died.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    job_ = fork();
    if (job_ < 0) throw_errno("cannot start a process");
    if (job_ > 0) return;
    relay_.become_streams();
    for (const auto& [name, value] : env) setenv(name.c_str(), value.c_str(), 1);
    become_job(request, mask);
  }

  /// Returns the job's wait status.
  int attend(const WatchRequest& request) {
    start_recorder(request);
    while (!status_) turn(1s);
    // A further SIGINT or SIGTERM means that the user does not want to wait for a stalled reader.
    for (int asked = requests_to_end_; !relay_.drained() && requests_to_end_ == asked;) {
      relay_.request_drain();
      turn(1s);
    }
    to_recorder_.send({.kind = FeedItem::Kind::done, .value = cause_is_plain_ ? 1 : 0});
    for (const Duration deadline =
             monotonic_now() + kShutdownTimeout + (request.run_id ? kGatherTimeout : 0s);
         recorder_ > 0 && monotonic_now() < deadline;) {
      turn(50ms);
    }
    if (recorder_ > 0) kill(recorder_, SIGKILL);
    // The job may have handled SIGTERM and exited with 0, which a scheduler would take for success.
    return was_hung_ ? W_EXITCODE(kEndedOnHang, 0) : status_.value_or(0);
  }

 private:
  void start_recorder(const WatchRequest& request) {
    const pid_t parent = getpid();
    std::vector<int> keep{output_.reader.get(), events_.reader.get(), folder_.doorbell(),
                          access_.recorder_end()};
    for (const OutputFile& file : job_output_.files) keep.push_back(file.fd());
    try {
      recorder_ = fork_into(
          [&] {
            return record(request, folder_, {parent, job_},
                          {std::move(output_.reader), std::move(events_.reader),
                           std::move(job_output_.files), job_output_.errors_number, &access_})
                       ? kEndedOnHang
                       : 0;
          },
          keep);
    } catch (const Error& error) {
      warn_of_no_record(error.what());
    }
    output_.reader.close();
    events_.reader.close();
  }

  void turn(Duration longest) {
    keep_relay();
    wait_for_any({{.fd = signals_.fd(), .events = POLLIN},
                  {.fd = relay_.fd(), .events = POLLIN},
                  {.fd = access_.parent_end(), .events = POLLIN},
                  {.fd = to_recorder_.waiting_fd(), .events = POLLOUT}},
                 longest);
    relay_.listen();
    to_recorder_.flush();
    access_.serve();
    for (int signal = signals_.take(); signal != 0; signal = signals_.take()) {
      if (signal != SIGCHLD) pass_on(signal);
    }
    reap();
  }

  void keep_relay() {
    try {
      if (relay_.pid() == 0 && !relay_.drained()) relay_.start();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next turn tries again
    }
  }

  void pass_on(int signal) {
    const bool resized = signal == SIGWINCH && relay_.copy_sizes();
    if (signal == SIGINT) cause_is_plain_ = true;
    if (signal == SIGINT || signal == SIGTERM) ++requests_to_end_;
    if (signal == SIGTERM) to_recorder_.send({.kind = FeedItem::Kind::terminated});
    if (status_) return;
    // Send SIGWINCH again after a resize, now that the job's pseudo-terminal has the new size.
    const bool job_has_it = getpgid(job_) == getpgrp() && relay_.witnessed(signal);
    if (!job_has_it || resized) kill(job_, signal);
    // A shell takes the terminal back only when its own child stops.
    if (signal == SIGTSTP) take_default_action(signal);
  }

  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (pid == relay_.pid()) {
        if (relay_.ended(status)) cause_is_plain_ = true;
      } else if (pid == recorder_) {
        recorder_ = 0;
        was_hung_ = WIFEXITED(status) && WEXITSTATUS(status) == kEndedOnHang;
      } else {
        to_recorder_.send({.kind = FeedItem::Kind::ended, .number = pid, .value = status});
        if (pid == job_) status_ = status;
      }
    }
  }

  SignalReader signals_{with_sigchld(passed_signals())};
  ProbeFolder folder_;
  Feed output_;
  Feed events_;
  ParentAccess access_;
  JobOutput job_output_;
  Relay relay_;
  FeedWriter to_recorder_;
  pid_t job_ = 0;
  pid_t recorder_ = 0;
  std::optional<int> status_;
  bool was_hung_ = false;
  int requests_to_end_ = 0;
  /// The user pressed Ctrl-C, or stopped reading the output.
  bool cause_is_plain_ = false;
};

}  // namespace

int watch(const WatchRequest& request) {
  const sigset_t mask = current_mask();
  std::optional<Watcher> watcher;
  try {
    watcher.emplace(request, mask);
  } catch (const std::exception& error) {
    warn_of_no_record(error.what());
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    become_job(request, mask);
  }
  const int status = watcher->attend(request);
  watcher.reset();
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  // A core dump of this process would overwrite the job's core dump.
  prctl(PR_SET_DUMPABLE, 0);
  std::ignore = std::signal(WTERMSIG(status), SIG_DFL);
  take_default_action(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace stressrig
