#include "core/signals.h"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace stressrig {
namespace {

constexpr auto kNames = std::to_array<std::pair<int, std::string_view>>({
    {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},       {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
    {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"},     {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
    {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"},     {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
    {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"},     {SIGTERM, "SIGTERM"}, {SIGCHLD, "SIGCHLD"},
    {SIGCONT, "SIGCONT"}, {SIGSTOP, "SIGSTOP"},     {SIGTSTP, "SIGTSTP"}, {SIGTTIN, "SIGTTIN"},
    {SIGTTOU, "SIGTTOU"}, {SIGURG, "SIGURG"},       {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"},
    {SIGPROF, "SIGPROF"}, {SIGWINCH, "SIGWINCH"},   {SIGIO, "SIGIO"},     {SIGPWR, "SIGPWR"},
    {SIGSYS, "SIGSYS"},   {SIGVTALRM, "SIGVTALRM"},
});

}  // namespace

std::string signal_name(Signal signal) {
  for (const auto& [number, name] : kNames) {
    if (number == signal.number) return std::string(name);
  }
  return fmt::format("SIG{}", signal.number);
}

Signal parse_signal(std::string_view text) {
  std::string bare = upper(trim(text));
  if (bare.starts_with("SIG")) bare.erase(0, 3);
  if (!bare.empty() && bare.find_first_not_of("0123456789") == std::string::npos) {
    const int64_t number = parse_integer(bare);
    if (number >= 1 && number < NSIG) return {static_cast<int>(number)};
    throw InputError("there is no signal {}", number);
  }
  std::vector<std::string> names;
  for (const auto& [number, name] : kNames) {
    if (name.substr(3) == bare) return {number};
    names.emplace_back(name);
  }
  throw InputError("unknown signal '{}'; {}", printable(text, 40), suggest("SIG" + bare, names));
}

bool is_crash(Signal signal) {
  constexpr std::array kCrashes{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
  return std::ranges::find(kCrashes, signal.number) != kCrashes.end();
}

ExitStatus ExitStatus::from_wait(int wait_status) {
  if (WIFSIGNALED(wait_status)) return {.signal = Signal{WTERMSIG(wait_status)}};
  return {.code = WEXITSTATUS(wait_status)};
}

std::string ExitStatus::describe() const {
  if (signal) return "was killed by " + signal_name(*signal);
  return code ? fmt::format("exited with code {}", *code) : "ended";
}

}  // namespace stressrig
