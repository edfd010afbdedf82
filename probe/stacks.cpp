#include "probe/stacks.h"

#include <execinfo.h>
#include <fcntl.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>

#include "probe/identity.h"
#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

/// Programs use real-time signals from the low end of the range, and a few from the very top.
constexpr int kBelowTheLastSignal = 5;
constexpr std::array kMemoryFaults{SIGSEGV, SIGBUS};

using Frames = std::array<void*, 256>;

Frames frames;
sigjmp_buf before_unwinding;
std::array<struct sigaction, kMemoryFaults.size()> job_fault_actions;

void restore_fault_actions() {
  for (size_t i = 0; i < kMemoryFaults.size(); ++i) {
    sigaction(kMemoryFaults[i], &job_fault_actions[i], nullptr);
  }
}

void on_memory_fault(int /*signal*/) {
  // NOLINTNEXTLINE(cert-err52-cpp): the only way out of a fault
  if (syscall(SYS_gettid) == getpid()) siglongjmp(before_unwinding, 1);
  // Another thread faulted. It will fault again when this returns, and the job's action will run.
  restore_fault_actions();
}

/// Fills `frames`, and returns their number. Assembly and generated code may have wrong unwind
/// tables, which make the unwinder read invalid addresses. Such a fault truncates the stack instead
/// of crashing the job.
int unwind() {
  frames = {};
  struct sigaction action{};
  action.sa_handler = on_memory_fault;
  for (size_t i = 0; i < kMemoryFaults.size(); ++i) {
    sigaction(kMemoryFaults[i], &action, &job_fault_actions[i]);
  }
  // NOLINTNEXTLINE(cert-err52-cpp): as above
  if (sigsetjmp(before_unwinding, 1) == 0) backtrace(frames.data(), Frames().size());
  restore_fault_actions();
  return static_cast<int>(std::ranges::find(frames, nullptr) - frames.begin());
}

void dump_stack(int /*signal*/) {
  const KeepErrno keep;
  if (!has_become_trainer()) return;
  const int count = unwind();
  // Skip the frames above the signal trampoline, which belong to this handler.
  int first = 0;
  for (int i = 0; i < count; ++i) {
    if (frames[static_cast<size_t>(i)] == __builtin_return_address(0)) first = i + 1;
  }
  backtrace_symbols_fd(frames.data() + first, count - first, page->stack_fd);
  ++page->stack_dumps;
  while (page->stay_after_dump) sleep_for_us(200);
}

}  // namespace

void offer_native_stack() {
  page->stack_signal = 0;
  const int signal = SIGRTMAX - kBelowTheLastSignal;
  struct sigaction action{};
  if (!node->native_stacks || sigaction(signal, nullptr, &action) != 0 ||
      (action.sa_handler != SIG_DFL && action.sa_handler != dump_stack)) {
    return;
  }
  const int fd = open_own_file(kStacksPrefix, own_rank, O_WRONLY | O_CREAT | O_APPEND);
  if (fd < 0) return report_error("cannot open the file for native stacks");
  // The first call loads the unwinder, which a signal handler must not do.
  void* frame = nullptr;
  backtrace(&frame, 1);
  action.sa_handler = dump_stack;
  action.sa_flags = SA_RESTART;
  page->stack_fd = fd;
  if (sigaction(signal, &action, nullptr) == 0) page->stack_signal = signal;
}

void withdraw_stack_signal(int signal) {
  if (has_become_trainer()) page->stack_signal.compare_exchange_strong(signal, 0);
}

}  // namespace stressrig::probe
