#include "injectors/planned_fault.h"

#include <fmt/format.h>

namespace stressrig {

std::string Trigger::describe() const {
  if (attempt > 1) {
    return fmt::format("{} of attempt {}", Trigger{step, epoch, phase, time}.describe(), attempt);
  }
  if (time) return "at " + exact_text(*time);
  if (!step && !epoch) return "from the start";
  const std::string place =
      step ? fmt::format("step {}", *step) : fmt::format("epoch {}", epoch.value_or(0));
  return phase == Phase::none ? "at " + place
                              : fmt::format("in the {} phase after {}", name_of(phase), place);
}

}  // namespace stressrig
