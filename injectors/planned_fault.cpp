#include "injectors/planned_fault.h"

#include <fmt/format.h>

namespace stressrig {

std::string Trigger::describe() const {
  if (time) return "at " + exact_text(*time);
  if (!step && !epoch) return "from the start";
  const std::string place =
      step ? fmt::format("step {}", *step) : fmt::format("epoch {}", epoch.value_or(0));
  return phase == Phase::none ? "at " + place
                              : fmt::format("in the {} phase after {}", name_of(phase), place);
}

}  // namespace stressrig
