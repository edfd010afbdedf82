#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace stressrig {

/// Seeded choices that are the same on every machine. The standard fixes the engine's output, but
/// not that of its distributions.
class Rng {
 public:
  explicit Rng(uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return high <= low
               ? low
               : low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
  }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices.at(engine_() % choices.size());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace stressrig
