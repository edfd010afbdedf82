#include "injectors/in_process_injector.h"

namespace stressrig {

FaultKind nan_gradient_kind() {
  return in_process_kind({
      .name = "nan_gradient",
      .summary = "Makes the rank's own gradient NaN in one step, before it is averaged.",
      .causes = {Cause::numeric},
      .blind_spot = [](const DetectionSetup& setting) -> std::optional<BlindSpot> {
        if (setting.checks_gradients || setting.ranks == 1) return std::nullopt;
        return BlindSpot{
            "without 'observe: {gradients: true}' a NaN is seen only once all ranks have it"};
      },
      .steps_to_show = 6,
      .momentary = true,
      .inject =
          [](const Injection& injection) {
            return request_in_process_fault(injection,
                                            {probe::InProcessRule::InProcessFault::nan_gradient});
          },
  });
}

}  // namespace stressrig
