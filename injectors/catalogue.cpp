#include "injectors/catalogue.h"

#include "core/error.h"

namespace stressrig {

FaultKind memory_pressure_kind();
FaultKind leak_kind();
FaultKind kill_kind();
FaultKind break_pipe_kind();
FaultKind read_error_kind();
FaultKind corrupt_read_kind();

const std::vector<FaultKind>& fault_kinds() {
  static const std::vector<FaultKind> kinds{
      memory_pressure_kind(), leak_kind(),       kill_kind(),
      break_pipe_kind(),      read_error_kind(), corrupt_read_kind(),
  };
  return kinds;
}

const FaultKind& fault_kind(std::string_view name) {
  for (const FaultKind& kind : fault_kinds()) {
    if (kind.name == name) return kind;
  }
  throw Error("there is no fault of the kind '{}'", name);
}

}  // namespace stressrig
