#include "workloads/checks/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace stressrig {
namespace {

using gpu::Pattern;
using gpu::WordPair;

void fill_plainly(std::span<WordPair> buffer, Pattern pattern) {
  gpu::fill_share(buffer.data(), {buffer.size()}, pattern);
}

bool is_plainly_intact(std::span<const WordPair> buffer, Pattern pattern) {
  return gpu::verify_share(buffer.data(), {buffer.size()}, pattern).words == 0;
}

gpu::Mismatches turn_plainly(std::span<WordPair> buffer, Pattern old, Pattern next) {
  const gpu::Mismatches found = gpu::verify_share(buffer.data(), {buffer.size()}, old);
  fill_plainly(buffer, next);
  return found;
}

#ifdef __x86_64__

using Words256 [[gnu::vector_size(32), gnu::may_alias]] = uint64_t;
using Words512 [[gnu::vector_size(64), gnu::may_alias]] = uint64_t;

template <class Words>
constexpr size_t kWordsIn = sizeof(Words) / sizeof(uint64_t);

template <class Words>
[[gnu::always_inline]] inline void start(Words& words, Pattern pattern) {
  for (size_t i = 0; i < kWordsIn<Words>; ++i) words[i] = pattern.at(i);
}

/// Reads several regions at once. With a single stream, a core's prefetcher keeps too few loads in
/// flight.
template <class Words>
[[gnu::always_inline]] inline bool is_intact(std::span<const WordPair> buffer, Pattern pattern) {
  constexpr size_t kStretches = 4;
  const auto* const lines = reinterpret_cast<const Words*>(buffer.data());
  const size_t length = buffer.size_bytes() / sizeof(Words) / kStretches;
  const uint64_t between = pattern.step * kWordsIn<Words> * length;
  Words wanted{};
  Words wrong{};
  start(wanted, pattern);
  for (size_t i = 0; i < length; ++i) {
#pragma GCC unroll 8
    for (size_t stretch = 0; stretch < kStretches; ++stretch) {
      wrong |= lines[(stretch * length) + i] ^ (wanted + (between * stretch));
    }
    wanted += pattern.step * kWordsIn<Words>;
  }
  uint64_t any = 0;
  for (size_t i = 0; i < kWordsIn<Words>; ++i) any |= wrong[i];
  return any == 0;
}

template <class Words>
[[gnu::always_inline]] inline gpu::Mismatches turn(std::span<WordPair> buffer, Pattern old,
                                                   Pattern next) {
  constexpr size_t kAtOnce = 4;
  constexpr size_t kAhead = 4096 / sizeof(Words);
  auto* const lines = reinterpret_cast<Words*>(buffer.data());
  const size_t count = buffer.size_bytes() / sizeof(Words);
  gpu::Mismatches found;
  Words wanted{};
  Words fresh{};
  start(wanted, old);
  start(fresh, next);
  for (size_t first = 0; first < count; first += kAtOnce) {
    Words wrong[kAtOnce];
#pragma GCC unroll 4
    for (size_t i = 0; i < kAtOnce; ++i) {
      __builtin_prefetch(lines + std::min(first + kAhead, count - kAtOnce) + i, 0, 2);
      wrong[i] = lines[first + i] ^ wanted;
      lines[first + i] = fresh;
      wanted += old.step * kWordsIn<Words>;
      fresh += next.step * kWordsIn<Words>;
    }
    const Words all = wrong[0] | wrong[1] | wrong[2] | wrong[3];
    uint64_t any = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kWordsIn<Words>; ++i) any |= all[i];
    for (size_t i = 0; any != 0 && i < kAtOnce * kWordsIn<Words>; ++i) {
      found.compare((first * kWordsIn<Words>)+i, wrong[i / kWordsIn<Words>][i % kWordsIn<Words>],
                    0);
    }
  }
  return found;
}

[[gnu::target("avx2")]] gpu::Mismatches turn_avx2(std::span<WordPair> buffer, Pattern old,
                                                  Pattern next) {
  return turn<Words256>(buffer, old, next);
}

[[gnu::target("avx512f")]] gpu::Mismatches turn_avx512(std::span<WordPair> buffer, Pattern old,
                                                       Pattern next) {
  return turn<Words512>(buffer, old, next);
}

[[gnu::target("avx2")]] bool is_intact_avx2(std::span<const WordPair> buffer, Pattern pattern) {
  return is_intact<Words256>(buffer, pattern);
}

[[gnu::target("avx512f")]] bool is_intact_avx512(std::span<const WordPair> buffer,
                                                 Pattern pattern) {
  return is_intact<Words512>(buffer, pattern);
}

[[gnu::target("avx2")]] void fill_avx2(std::span<WordPair> buffer, Pattern pattern) {
  Words256 words{};
  start(words, pattern);
  for (size_t i = 0; i < buffer.size();
       i += sizeof words / sizeof(WordPair), words += pattern.step * 4) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(&buffer[i]), reinterpret_cast<__m256i>(words));
  }
  _mm_sfence();
}

[[gnu::target("avx512f")]] void fill_avx512(std::span<WordPair> buffer, Pattern pattern) {
  Words512 words{};
  start(words, pattern);
  for (size_t i = 0; i < buffer.size();
       i += sizeof words / sizeof(WordPair), words += pattern.step * 8) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(&buffer[i]), reinterpret_cast<__m512i>(words));
  }
  _mm_sfence();
}

#endif

}  // namespace

gpu::Mismatches Sweep::verify(std::span<const WordPair> buffer, Pattern pattern) const {
  if (is_intact(buffer, pattern)) return {};
  const gpu::Mismatches found = gpu::verify_share(buffer.data(), {buffer.size()}, pattern);
  // The first read was wrong, so this is an error even if the second read is correct.
  return found.words > 0 ? found : gpu::Mismatches{.words = 1};
}

std::vector<Sweep> sweeps() {
  std::vector<Sweep> usable;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    usable.push_back({"AVX-512", fill_avx512, is_intact_avx512, turn_avx512});
  }
  if (__builtin_cpu_supports("avx2")) {
    usable.push_back({"AVX2", fill_avx2, is_intact_avx2, turn_avx2});
  }
#endif
  usable.push_back({"plain", fill_plainly, is_plainly_intact, turn_plainly});
  return usable;
}

std::string describe(const gpu::Mismatches& found) {
  if (found.bits == 0) return "a word that read wrong once, and right the second time";
  return fmt::format("{} wrong word{}, the first at byte {}; bits {:#018x}", found.words,
                     found.words == 1 ? "" : "s", found.first_word * sizeof(uint64_t), found.bits);
}

}  // namespace stressrig
