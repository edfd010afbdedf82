#pragma once

#include <cstdint>

namespace stressrig {

/// What trainers look at only on request, because it costs time.
struct ObserveOptions {
  bool gradients = false;
  /// In steps; 0 is never.
  int64_t digest_every = 0;

  static void fields(auto& self, auto& field) {
    field("gradients", self.gradients);
    field("digest_every", self.digest_every);
  }
};

}  // namespace stressrig
