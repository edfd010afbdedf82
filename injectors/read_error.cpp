#include "core/error.h"
#include "core/error_names.h"
#include "injectors/file_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_read_error(const Injection& injection) {
  using Action = probe::FileRule::Action;
  const std::string& call = injection.param("call");
  const std::string& error = injection.param("errno");
  return std::make_unique<FileFault>(
      injection, call == "open" ? Action::fail_open : Action::fail_read, error_named(error)->number,
      fmt::format("{} on {} of", error, call));
}

std::vector<std::string> injectable_errors() {
  std::vector<std::string> names;
  for (const ErrorName& error : kErrorNames) {
    if (error.storage || error.number == ENOENT || error.number == EACCES) {
      names.emplace_back(error.name);
    }
  }
  return names;
}

}  // namespace

FaultKind read_error_kind() {
  return file_fault_kind({
      .name = "read_error",
      .summary = "Makes opening or reading files fail. The files are not changed.",
      .params = {{.name = "errno",
                  .type = ParamType::word,
                  .help = "The error.",
                  .fallback = "EIO",
                  .words = injectable_errors()},
                 {.name = "call",
                  .type = ParamType::word,
                  .help = "The call that fails.",
                  .fallback = "read",
                  .words = {"open", "read"}},
                 data_path()},
      .causes = {Cause::storage_error},
      .steps_to_show = 12,
      .draw =
          [](Rng& rng) {
            return ParamValues{{"errno", rng.one_of<std::string>({"EIO", "ESTALE", "ETIMEDOUT"})},
                               {"call", rng.one_of<std::string>({"open", "read"})},
                               {"probability", rng.one_of<std::string>({"0.1", "1"})}};
          },
      .inject = inject_read_error,
  });
}

}  // namespace stressrig
