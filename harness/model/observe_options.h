#pragma once

#include <cstdint>

namespace stressrig {

/// Checks that slow the trainer down, and so run only on request.
struct ObserveOptions {
  bool gradients = false;
  /// The number of steps between weight digests. 0 disables them.
  int64_t digest_every = 0;

  static void fields(auto& self, auto& field) {
    field("gradients", self.gradients);
    field("digest_every", self.digest_every);
  }
};

}  // namespace stressrig
