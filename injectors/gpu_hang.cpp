#include <algorithm>

#include "injectors/gpu_fault.h"
#include "injectors/in_process_injector.h"

namespace stressrig {
namespace {

/// A running kernel cannot be cancelled, so its spin time is fixed at launch.
std::unique_ptr<Fault> inject_gpu_hang(const Injection& injection) {
  const Duration longest = parse_duration(injection.param("max_time"));
  const Duration wanted = injection.plan->lasts.value_or(Span{}).time.value_or(longest);
  return request_in_process_fault(injection,
                                  {.fault_type = probe::InProcessRule::InProcessFault::gpu_spin,
                                   .delay = std::min(wanted, longest)});
}

}  // namespace

FaultKind gpu_hang_kind() {
  return on_gpu({
      .name = "gpu_hang",
      .summary = "Queues a spinning kernel in the trainer's own context.",
      .params = {max_time_param("2m")},
      .causes = {Cause::hang},
      .stops_steps = true,
      .inject = inject_gpu_hang,
  });
}

}  // namespace stressrig
