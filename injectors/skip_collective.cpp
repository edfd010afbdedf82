#include "injectors/in_process_injector.h"

namespace stressrig {

FaultKind skip_collective_kind() {
  return in_process_kind({
      .name = "skip_collective",
      .summary = "Makes the rank leave out one step's all-reduce of gradients.",
      .causes = {Cause::collective_mismatch},
      .effects = {Cause::silent_corruption, Cause::hang, Cause::process_crash},
      .blind_spot = blind_on_one_rank,
      .momentary = true,
      .inject =
          [](const Injection& injection) {
            return request_in_process_fault(
                injection, {probe::InProcessRule::InProcessFault::skip_collective});
          },
  });
}

}  // namespace stressrig
