#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/patterns.h"

namespace stressrig {

/// Routines that fill and verify host memory with one instruction set. A buffer's address and size
/// must be multiples of kSweepBytes.
struct Sweep {
  const char* name;
  /// Uses non-temporal stores if the processor has them.
  void (*fill)(std::span<gpu::WordPair>, gpu::Pattern);
  bool (*is_intact)(std::span<const gpu::WordPair>, gpu::Pattern);
  /// Verifies the first pattern and writes the second in one pass. Reads and writes then overlap,
  /// which separate passes do not allow.
  gpu::Mismatches (*turn)(std::span<gpu::WordPair>, gpu::Pattern, gpu::Pattern);

  gpu::Mismatches verify(std::span<const gpu::WordPair> buffer, gpu::Pattern pattern) const;
};

inline constexpr int64_t kSweepBytes = 4096;

/// The sweeps that this processor supports, fastest first.
std::vector<Sweep> sweeps();

/// "1 wrong word, the first at byte 4096; bits 0x0000000000000020".
std::string describe(const gpu::Mismatches& found);

}  // namespace stressrig
