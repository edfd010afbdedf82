#pragma once

#include <optional>
#include <string>

#include "core/named_enum.h"

namespace stressrig {

/// `nonsense`: it printed a line that is no finding. Its findings count whatever its state.
STRESSRIG_NAMED_ENUM(DetectorState, ok, crashed, hung, nonsense)

/// How a user's detector fared on one run.
struct DetectorReport {
  std::string name;
  DetectorState state = DetectorState::ok;
  std::optional<std::string> why;

  friend bool operator==(const DetectorReport&, const DetectorReport&) = default;

  static void fields(auto& self, auto& field) {
    field("name", self.name);
    field("state", self.state);
    field("why", self.why);
  }
};

}  // namespace stressrig
