#include "harness/observe/native_stack.h"

#include <cxxabi.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <csignal>
#include <thread>

#include "core/text.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr Duration kAnswerTimeout = 300ms;
constexpr size_t kMaxNativeText = size_t{64} << 10;

/// Converts "libc.so.6(_Z3foov+0x1f)[0x7f..]" to "foo() +0x1f in libc.so.6".
std::string readable(const std::string& line) {
  static const RE2 frame(R"((.*)\((\w*)(\+\w+)?\) ?\[\w+\])");
  std::string file;
  std::string symbol;
  std::string offset;
  if (!RE2::FullMatch(line, frame, &file, &symbol, &offset)) return line;
  const std::unique_ptr<char, void (*)(void*)> plain(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  return fmt::format("  {} {} in {}",
                     plain            ? plain.get()
                     : symbol.empty() ? "?"
                                      : symbol,
                     offset, fs::path(file).filename().string());
}

bool is_stopped(const Process& process) {
  return process.stat().value_or(ProcessStat{}).state == 'T';
}

/// After a signal handler runs, these syscalls fail with EINTR even under SA_RESTART (see
/// signal(7)), and many programs do not retry them. Socket calls fail only if the socket has a
/// timeout, which cannot be seen from here.
bool is_in_interruptible_call(const Process& process) {
  constexpr auto kCalls = std::to_array<long>({
#ifdef SYS_poll
      SYS_poll, SYS_select, SYS_pause, SYS_epoll_wait,
#endif
      SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, SYS_nanosleep, SYS_clock_nanosleep,
      SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_io_getevents, SYS_msgrcv, SYS_msgsnd, SYS_semop,
      SYS_semtimedop, SYS_recvfrom, SYS_recvmsg, SYS_restart_syscall});
  const std::string call = process.read("syscall").value_or("");
  return std::ranges::any_of(
      kCalls, [&](long number) { return call.starts_with(fmt::format("{} ", number)); });
}

std::optional<std::string_view> why_not_signal(const Process& trainer, const probe::Page& page,
                                               const fs::path& file, const ProbeFolder& folder) {
  if (!folder.offers_native_stacks()) {
    return "taking it needs a signal, which watch sends only with --native-stacks";
  }
  if (page.trainer != trainer.pid()) return "the trainer reports no progress";
  const int signal = page.stack_signal;
  // The job may have closed the descriptor and reused its number for another file.
  std::error_code ignored;
  if (signal < SIGRTMIN || !trainer.handles(Signal{signal}) ||
      !fs::equivalent(fmt::format("/proc/{}/fd/{}", trainer.pid(), page.stack_fd.load()), file,
                      ignored)) {
    return "the job has taken over the signal or the descriptor that it needs";
  }
  if (folder.mode() == MonitorMode::watched && is_stopped(trainer)) {
    return "the trainer is stopped, and watch does not continue it";
  }
  if (is_in_interruptible_call(trainer)) {
    return "the trainer sleeps or waits in a call that a signal would cut short";
  }
  return std::nullopt;
}

/// A stopped trainer is resumed only for as long as the dump takes.
bool ask_for_dump(const Process& trainer, probe::Page& page) {
  const bool stopped = is_stopped(trainer);
  const int32_t before = page.stack_dumps;
  page.stay_after_dump = stopped;
  syscall(SYS_tgkill, trainer.pid(), trainer.pid(), page.stack_signal.load());
  if (stopped) trainer.send_signal(SIGCONT);
  const auto await = [](const auto& condition) {
    const Duration deadline = monotonic_now() + kAnswerTimeout;
    while (!condition() && monotonic_now() < deadline) std::this_thread::sleep_for(1ms);
    return condition();
  };
  const bool answered = await([&] { return page.stack_dumps != before; });
  if (stopped && trainer.send_signal(SIGSTOP)) await([&] { return is_stopped(trainer); });
  page.stay_after_dump = false;
  return answered;
}

}  // namespace

std::string take_native_stack(const Process& trainer, int rank, probe::Page& page,
                              const ProbeFolder& folder) {
  constexpr std::string_view kTitle = "Native stack of the main thread:";
  const fs::path file = folder.stacks_file(rank);
  if (const auto why = why_not_signal(trainer, page, file, folder)) {
    return fmt::format("{} none, because {}.\n", kTitle, *why);
  }
  std::error_code ignored;
  fs::resize_file(file, 0, ignored);
  if (!ask_for_dump(trainer, page)) {
    return fmt::format("{} none, because the trainer did not answer the signal.\n", kTitle);
  }
  std::vector<std::string> lines = split(try_read_file(file, kMaxNativeText).value_or(""), '\n');
  std::ranges::transform(lines, lines.begin(), readable);
  return fmt::format("{}\n{}", kTitle, join(lines, "\n"));
}

}  // namespace stressrig
