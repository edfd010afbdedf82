#include <csignal>

#include "injectors/signal_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject(const Injection& injection) {
  return std::make_unique<SignalFault>(injection, Signal{SIGSTOP});
}

}  // namespace

FaultKind pause_kind() {
  return {
      .name = "pause",
      .summary = "Stops the target with SIGSTOP, and continues it when undone.",
      .roles = {Role::trainer, Role::loader_worker, Role::loader_manager},
      .causes = {Cause::hang},
      .stops_steps = true,
      .mechanism = signal_mechanism,
      .inject = inject,
  };
}

}  // namespace stressrig
