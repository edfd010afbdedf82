#include "harness/scenario/launchers.h"

#include <re2/re2.h>

#include "core/text.h"

namespace stressrig {

std::optional<std::string> launcher_in(const std::vector<std::string>& command) {
  // Match only in the position of a program name. `--strategy deepspeed` is not a launcher.
  static const RE2 pattern(
      R"((?:^|[;&|(\n]|sh\s+-[a-z]*c\s|python[\d.]*\s+(?:-\w\s+)*-m\s|(?:uv|poetry|pixi)\s+run\s))"
      R"(\s*(?:(?:exec|(?:\S*/)?env|\w+=\S*)\s+)*(?:\S*/)?)"
      R"((torchrun|torch\.distributed\.(?:run|launch)|accelerate\s+launch|deepspeed|ft_launcher)"
      R"(|horovodrun|mpirun|mpiexec)(?:\s|$))");
  std::string name;
  return RE2::PartialMatch(join(command, " "), pattern, &name) ? std::optional(name) : std::nullopt;
}

}  // namespace stressrig
