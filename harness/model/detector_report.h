#pragma once

#include <optional>
#include <string>

#include "core/named_enum.h"

namespace stressrig {

/// `nonsense`: the detector printed a line that is not a valid finding, or too many lines. A
/// detector's findings count in every state.
STRESSRIG_NAMED_ENUM(DetectorState, ok, crashed, hung, nonsense)

/// The status of an external detector after one run.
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
