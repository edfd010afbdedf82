#include <fmt/format.h>

#include "injectors/in_process_injector.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_hang(const Injection& injection) {
  return injection.param("how") == "spin"
             ? request_in_process_fault(
                   injection, {InProcessFault::spin, "the trainer went into an endless loop"})
             : request_in_process_fault(
                   injection, {InProcessFault::block, "the trainer locked a mutex twice"});
}

}  // namespace

FaultKind hang_kind() {
  return in_process_kind({
      .name = "hang",
      .summary = "Makes the trainer hang until the fault is undone.",
      .params = {{.name = "how",
                  .type = ParamType::word,
                  .help = "Sleep as in a deadlock, or spin on a CPU.",
                  .fallback = "block",
                  .words = {"block", "spin"}}},
      .causes = {Cause::hang},
      .stops_steps = true,
      .draw =
          [](Rng& rng) {
            return ParamValues{{"how", rng.one_of<std::string>({"block", "block", "spin"})}};
          },
      .inject = inject_hang,
  });
}

}  // namespace stressrig
