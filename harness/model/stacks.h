#pragma once

#include <string>
#include <string_view>

namespace stressrig {

/// The stack traces of one rank's processes, taken when the job hangs.
struct Stacks {
  static constexpr std::string_view kType = "stacks";
  int rank = 0;
  int attempt = 1;
  std::string text;
  /// PyTorch's flight-recorder dump, as JSON. Empty if the trainer wrote none.
  std::string dump;

  static void fields(auto& self, auto& field) {
    field("rank", self.rank);
    field("attempt", self.attempt);
    field("text", self.text);
    field.unless("dump", self.dump, "");
  }
};

}  // namespace stressrig
