#include "harness/cluster/launch/launcher_process.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "core/error.h"
#include "core/secrets/secrets.h"
#include "core/text.h"

namespace stressrig {
namespace {

constexpr size_t kMaxKept = 8192;

}  // namespace

LauncherProcess::LauncherProcess(std::string name, Command command, bool relays_errors)
    : name_(std::move(name)) {
  Pipe errors;
  command.errors = relays_errors ? errors.writer.get() : STDERR_FILENO;
  command.before_exec = [limit = raise_descriptor_limit(), more = command.before_exec] {
    // A new session makes Ctrl-C reach only the controller, which then shuts down in order.
    setsid();
    setrlimit(RLIMIT_NOFILE, &limit);
    if (more) more();
  };
  child_.emplace(spawn(command));
  if (!relays_errors) return;
  errors_ = std::move(errors.reader);
  set_nonblocking(errors_.get());
}

std::optional<ExitStatus> LauncherProcess::follow(Duration timeout) {
  const auto status = child_ ? child_->wait(timeout) : std::nullopt;
  if (errors_ && read_some(errors_.get(), unfinished_line_) == ReadState::ended) errors_.close();
  if (unfinished_line_.empty()) return status;
  if (status || unfinished_line_.size() > kMaxKept) unfinished_line_ += '\n';
  std::vector<std::string> lines = split(unfinished_line_, '\n');
  unfinished_line_ = lines.back();
  lines.pop_back();
  for (const std::string& line : lines) {
    if (trim(line).empty()) continue;
    const std::string text = printable(hidden(trim(line)), 1000) + "\n";
    write_all(STDERR_FILENO, text);
    printed_ += text;
  }
  printed_.erase(0, printed_.size() - std::min(printed_.size(), kMaxKept));
  return status;
}

void LauncherProcess::send_signal(int signal) {
  if (!follow()) kill(pid(), signal);
}

rlimit raise_descriptor_limit() {
  static const rlimit usual = [] {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
    return limit;
  }();
  return usual;
}

Channel start_on_pipes(std::string name, Command command, bool remote,
                       std::list<LauncherProcess>& processes) {
  Pipe to_agent;
  Pipe from_agent;
  command.input = to_agent.reader.get();
  command.output = from_agent.writer.get();
  LauncherProcess& process = processes.emplace_back(std::move(name), std::move(command), remote);
  return {Link(std::move(from_agent.reader), std::move(to_agent.writer)), &process};
}

}  // namespace stressrig
