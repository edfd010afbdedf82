// Memory patterns, and their verification. The host and the kernels run this same code.
#pragma once

#include <cstdint>

namespace stressrig::gpu {

#ifdef __CUDACC__
#define STRESSRIG_ANYWHERE __host__ __device__
#else
#define STRESSRIG_ANYWHERE
#endif

/// The expected value of each 64-bit word of a buffer. Computing it costs one addition per word.
struct Pattern {
  uint64_t base;
  uint64_t step;

  STRESSRIG_ANYWHERE uint64_t at(uint64_t word) const { return base + (word * step); }
  /// The same pattern, starting at `word`.
  STRESSRIG_ANYWHERE Pattern from(uint64_t word) const { return {at(word), step}; }
  STRESSRIG_ANYWHERE Pattern inverse() const { return {~base, 0 - step}; }
};

/// Each odd pass uses the inverse of the previous pattern, so two passes test every bit as 0 and as
/// 1. The first pattern gives each word a unique value, which reveals aliased addresses.
inline Pattern pattern_of_pass(uint64_t pass) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t pair = pass / 2;
  Pattern pattern{(pair + 1) * kGoldenRatio, kGoldenRatio};
  if (pair == 1) pattern = {0, 0};
  if (pair == 3) pattern = {0x5555555555555555, 0};
  if (pair > 3 && pair % 2 == 1) pattern = {uint64_t{1} << (pair / 2 % 64), 0};
  return pass % 2 == 0 ? pattern : pattern.inverse();
}

/// The widest unit that one GPU thread can load or store at once.
struct alignas(16) WordPair {
  uint64_t low;
  uint64_t high;
};

/// The members are `unsigned long long` because CUDA's atomics require that type.
struct Mismatches {
  unsigned long long words = 0;
  unsigned long long first_word = ~0ULL;
  /// A mask of the bits that were wrong in any word.
  unsigned long long bits = 0;

  STRESSRIG_ANYWHERE void compare(uint64_t word, uint64_t found, uint64_t wanted) {
    if (found == wanted) return;
    ++words;
    if (word < first_word) first_word = word;
    bits |= found ^ wanted;
  }
};

/// One thread's part of a buffer: every `stride`th of its `pairs`, from `first` on.
struct Share {
  uint64_t pairs;
  uint64_t first = 0;
  uint64_t stride = 1;
};

STRESSRIG_ANYWHERE inline void fill_share(WordPair* buffer, Share share, Pattern pattern) {
  for (uint64_t i = share.first; i < share.pairs; i += share.stride) {
    buffer[i] = {pattern.at(2 * i), pattern.at((2 * i) + 1)};
  }
}

STRESSRIG_ANYWHERE inline Mismatches verify_share(const WordPair* buffer, Share share,
                                                  Pattern pattern) {
  Mismatches found;
  for (uint64_t i = share.first; i < share.pairs; i += share.stride) {
    const WordPair pair = buffer[i];
    found.compare(2 * i, pair.low, pattern.at(2 * i));
    found.compare((2 * i) + 1, pair.high, pattern.at((2 * i) + 1));
  }
  return found;
}

}  // namespace stressrig::gpu
