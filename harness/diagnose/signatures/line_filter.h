#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "harness/diagnose/signatures/signatures.h"

namespace stressrig {

/// Rules out nearly every line that no signature matches, several times faster than matching it.
///
/// RE2 supplies literal words of 6 bytes or more, and every match contains at least one of them.
/// Wherever a word occurs in a line, one of its first three 4-byte substrings starts at an offset
/// that is a multiple of 3. So a table lookup at every third offset finds all occurrences.
class LineFilter {
 public:
  explicit LineFilter(const Signatures& signatures);

  bool may_match(std::string_view line) const;

 private:
  struct Word {
    std::string text;
    size_t offset;
  };

  bool has_word_at(std::string_view line, size_t at, uint32_t piece) const;

  /// Set if some pattern can match without any such word. The filter then passes every line.
  bool passes_all_ = false;
  std::bitset<size_t{1} << 16> pieces_;
  std::unordered_map<uint32_t, std::vector<Word>> words_;
};

}  // namespace stressrig
