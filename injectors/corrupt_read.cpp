#include "injectors/file_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_corrupt_read(const Injection& injection) {
  using Action = probe::FileRule::Action;
  const std::string& mode = injection.param("mode");
  if (mode == "zero") {
    return std::make_unique<FileFault>(injection, Action::zero, 0, "zeroed a read of");
  }
  if (mode == "truncate") {
    return std::make_unique<FileFault>(injection, Action::truncate, 0, "cut short a read of");
  }
  return std::make_unique<FileFault>(injection, Action::flip, 0, "flipped a bit in a read of");
}

}  // namespace

FaultKind corrupt_read_kind() {
  return file_fault_kind({
      .name = "corrupt_read",
      .summary = "Silently corrupts the data that a read returns. The files are not changed.",
      .params = {{.name = "mode",
                  .type = ParamType::word,
                  .help = "Flip one bit, return zeros, or end the file halfway through the read.",
                  .fallback = "flip",
                  .words = {"flip", "zero", "truncate"}},
                 data_path()},
      .causes = {Cause::data_corruption},
      .steps_to_show = 12,
      .draw =
          [](Rng& rng) {
            return ParamValues{{"mode", rng.one_of<std::string>({"flip", "zero", "truncate"})}};
          },
      .inject = inject_corrupt_read,
  });
}

}  // namespace stressrig
