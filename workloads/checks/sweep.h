#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/patterns.h"

namespace stressrig {

/// One way of running through host memory. A buffer starts at, and is a multiple of, kSweepBytes.
struct Sweep {
  const char* name;
  /// Its stores go past the caches, where the processor has such.
  void (*fill)(std::span<gpu::WordPair>, gpu::Pattern);
  bool (*is_intact)(std::span<const gpu::WordPair>, gpu::Pattern);
  /// Verifies the first pattern and leaves the second, in one pass. Reads and writes then overlap,
  /// which neither alone can make use of.
  gpu::Mismatches (*turn)(std::span<gpu::WordPair>, gpu::Pattern, gpu::Pattern);

  gpu::Mismatches verify(std::span<const gpu::WordPair> buffer, gpu::Pattern pattern) const;
};

inline constexpr int64_t kSweepBytes = 4096;

/// Those that this processor can run, the fastest first.
std::vector<Sweep> sweeps();

/// "1 wrong word, the first at byte 4096; bits 0x0000000000000020".
std::string describe(const gpu::Mismatches& found);

}  // namespace stressrig
