#include "harness/diagnose/signatures/line_filter.h"

#include <re2/filtered_re2.h>

#include <algorithm>
#include <cstring>

namespace stressrig {
namespace {

constexpr size_t kPiece = sizeof(uint32_t);
constexpr size_t kStride = 3;
/// Setting this bit lowers a letter's case. On other bytes it can only cause false positives.
constexpr char kCaseBit = 0x20;

uint32_t piece_at(const char* bytes) {
  uint32_t piece = 0;
  std::memcpy(&piece, bytes, kPiece);
  return piece | (0x01010101U * kCaseBit);
}

size_t slot_of(uint32_t piece) {
  return (piece * 0x9E3779B1U) >> 16;
}

}  // namespace

LineFilter::LineFilter(const Signatures& signatures) {
  re2::FilteredRE2 filter(kPiece + kStride - 1);
  for (const Signature& signature : signatures.rows()) {
    if (signature.shows == Shows::nothing) continue;
    int id = 0;
    filter.Add(signature.pattern->pattern(), pattern_options(), &id);
  }
  std::vector<std::string> atoms;
  filter.Compile(&atoms);
  std::vector<int> without_words;
  filter.AllPotentials({}, &without_words);
  passes_all_ = !without_words.empty();
  for (const std::string& atom : atoms) {
    for (size_t offset = 0; offset < kStride; ++offset) {
      const uint32_t piece = piece_at(&atom[offset]);
      pieces_.set(slot_of(piece));
      words_[piece].push_back({atom, offset});
    }
  }
}

bool LineFilter::has_word_at(std::string_view line, size_t at, uint32_t piece) const {
  const auto found = words_.find(piece);
  return found != words_.end() && std::ranges::any_of(found->second, [&](const Word& word) {
           return at >= word.offset &&
                  std::ranges::equal(
                      line.substr(at - word.offset, word.text.size()), word.text,
                      [](char a, char b) { return (a | kCaseBit) == (b | kCaseBit); });
         });
}

bool LineFilter::may_match(std::string_view line) const {
  if (passes_all_) return true;
  for (size_t at = 0; at + kPiece <= line.size(); at += kStride) {
    const uint32_t piece = piece_at(line.data() + at);
    if (pieces_[slot_of(piece)] && has_word_at(line, at, piece)) return true;
  }
  return false;
}

}  // namespace stressrig
