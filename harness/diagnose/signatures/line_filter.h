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
/// RE2 gives the literal words of which a match must hold at least one, each of 6 bytes or more.
/// Wherever such a word stands, one of its first three 4-byte pieces starts at a multiple of 3. So
/// looking up every third piece of a line in a table finds them all.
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

  /// Set if some pattern needs no such word.
  bool passes_all_ = false;
  std::bitset<size_t{1} << 16> pieces_;
  std::unordered_map<uint32_t, std::vector<Word>> words_;
};

}  // namespace stressrig
