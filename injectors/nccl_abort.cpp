// The abort goes through c10d. Calling ncclCommAbort directly would free a communicator that the
// job still holds.

#include "injectors/gpu_fault.h"
#include "injectors/in_process_injector.h"

namespace stressrig {

FaultKind nccl_abort_kind() {
  return on_gpu({
      .name = "nccl_abort",
      .summary = "Aborts the rank's NCCL communicators just before its backward pass.",
      .causes = {Cause::network, Cause::undetermined},
      .effects = {Cause::hang},
      .has_no_culprit = true,
      .momentary = true,
      .inject =
          [](const Injection& injection) {
            return request_in_process_fault(injection,
                                            {probe::InProcessRule::InProcessFault::nccl_abort});
          },
  });
}

}  // namespace stressrig
