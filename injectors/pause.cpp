#include <csignal>

#include "injectors/node_fault.h"
#include "injectors/signal_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_pause(const Injection& injection) {
  if (injection.plan->node) return std::make_unique<NodeFault>(injection, Signal{SIGSTOP});
  return std::make_unique<SignalFault>(injection, Signal{SIGSTOP});
}

}  // namespace

FaultKind pause_kind() {
  return {
      .name = "pause",
      .summary = "Stops the target, or a whole node, with SIGSTOP. Undoing it sends SIGCONT.",
      .roles = {Role::trainer, Role::loader_worker, Role::loader_manager},
      .reach = NodeScope::node,
      .causes = {Cause::hang, Cause::node_lost},
      .causes_of =
          [](const PlannedFault& fault) {
            return std::vector{fault.node ? Cause::node_lost : Cause::hang};
          },
      .stops_steps = true,
      .mechanism = signal_mechanism,
      .inject = inject_pause,
  };
}

}  // namespace stressrig
