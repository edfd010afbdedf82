// A scenario is refused, or gives plans that are valid scenarios.

#include "core/yaml/yaml.h"
#include "harness/scenario/load.h"
#include "harness/scenario/make_plan.h"
#include "tests/sanitized/fuzz.h"

namespace stressrig::test {

void fuzz(std::string_view input) {
  const Fd file = file_with(input);
  for (const Plan& plan : load_plans(fmt::format("/proc/self/fd/{}", file.get()))) {
    try {
      make_plan(parse_yaml(plan.yaml, "plan.yaml"), "plan.yaml");
    } catch (const InputError& error) {
      throw Error("its own plan is refused: {}\n{}", error.what(), plan.yaml);
    }
  }
}

}  // namespace stressrig::test
