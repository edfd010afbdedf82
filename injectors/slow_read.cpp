#include <fmt/format.h>

#include "injectors/file_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_slow_read(const Injection& injection) {
  return std::make_unique<FileFault>(injection, probe::FileRule::Action::delay, 0,
                                     "delayed a read of");
}

}  // namespace

FaultKind slow_read_kind() {
  return file_fault_kind({
      .name = "slow_read",
      .summary = "Makes each read of the files take longer.",
      .params = {{.name = "delay",
                  .type = ParamType::duration,
                  .help = "The time added to each read.",
                  .fallback = "10ms",
                  .min = 1e-6,
                  .max = 3600},
                 data_path()},
      .causes = {Cause::storage_error},
      .steps_to_show = 40,
      .draw =
          [](Rng& rng) { return ParamValues{{"delay", fmt::format("{}ms", rng.between(6, 12))}}; },
      .inject = inject_slow_read,
  });
}

}  // namespace stressrig
