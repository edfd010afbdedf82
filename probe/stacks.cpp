#include "probe/stacks.h"

#include <execinfo.h>
#include <fcntl.h>

#include <csignal>

#include "probe/identity.h"
#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

constexpr int kMostFrames = 256;
/// Programs take real-time signals from the low end, and a few from the very top.
constexpr int kBelowTheLastSignal = 5;

bool installed = false;

void dump_stack(int /*signal*/) {
  const KeepErrno keep;
  if (!has_become_trainer()) return;
  std::array<void*, kMostFrames> frames;
  const int count = backtrace(frames.data(), kMostFrames);
  // All above the last return from a signal is this handler, or Python's before it.
  int first = 0;
  for (int i = 0; i < count; ++i) {
    if (frames[static_cast<size_t>(i)] == __builtin_return_address(0)) first = i + 1;
  }
  constexpr char kTitle[] = "\nNative stack of the main thread:\n";  // NOLINT(*-avoid-c-arrays)
  syscall(SYS_write, page->stack_fd.load(), kTitle, sizeof kTitle - 1);
  backtrace_symbols_fd(frames.data() + first, count - first, page->stack_fd);
  ++page->stack_dumps;
  while (page->stay_after_dump) sleep_for_us(200);
}

}  // namespace

void offer_stacks() {
  page->stack_signal = 0;
  page->resumes_calls = false;
  const int signal = SIGRTMAX - kBelowTheLastSignal;
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) != 0 || (!installed && action.sa_handler != SIG_DFL)) {
    return;
  }
  const int fd = open_own_file(kStacksPrefix, own_rank, O_WRONLY | O_CREAT | O_APPEND);
  if (fd < 0) return;
  // The first call loads the unwinder, which a signal handler must not do.
  void* frame = nullptr;
  backtrace(&frame, 1);
  action.sa_handler = dump_stack;
  action.sa_flags = SA_RESTART;
  installed = installed || sigaction(signal, &action, nullptr) == 0;
  page->stack_fd = fd;
  page->stack_signal = installed ? signal : 0;
}

int stack_file(int* signal) {
  if (!has_become_trainer() || page->stack_signal == 0) return -1;
  page->resumes_calls = true;
  *signal = page->stack_signal;
  return page->stack_fd;
}

}  // namespace stressrig::probe
