#include "injectors/gpu_fault.h"
#include "injectors/in_process_injector.h"

namespace stressrig {

FaultKind cuda_error_kind() {
  return on_gpu({
      .name = "cuda_error",
      .summary = "Runs a kernel that fails in the trainer's own context, which is then unusable.",
      .params = {{.name = "how",
                  .type = ParamType::word,
                  .help = "How it fails.",
                  .fallback = "illegal_access",
                  .words = {"illegal_access", "assert"}}},
      .causes = {Cause::device_error},
      .momentary = true,
      .draw =
          [](Rng& rng) {
            return ParamValues{{"how", rng.one_of<std::string>({"illegal_access", "assert"})}};
          },
      .inject =
          [](const Injection& injection) {
            return request_in_process_fault(
                injection, {injection.param("how") == "assert" ? InProcessFault::gpu_assertion
                                                               : InProcessFault::gpu_stray_write});
          },
  });
}

}  // namespace stressrig
