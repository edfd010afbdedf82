// CPython describes these formats in Objects/lnotab_notes.txt and InternalDocs/code_objects.md.

#include "harness/observe/python_lines.h"

namespace stressrig {
namespace {

/// The tables of 3.9 and 3.10 consist of byte pairs: a bytecode delta and a line delta. The line
/// delta applies after the bytecode delta in 3.9, and before it in 3.10.
std::optional<int64_t> line_in_pairs(bool change_first, std::string_view table, int64_t line,
                                     int64_t offset) {
  constexpr int8_t kNoLine = -128;
  for (size_t i = 0; i + 1 < table.size(); i += 2) {
    const auto change = static_cast<int8_t>(table[i + 1]);
    const bool has_line = !change_first || change != kNoLine;
    offset -= static_cast<uint8_t>(table[i]);
    if (offset < 0 && !change_first) break;
    if (has_line) line += change;
    if (offset < 0) return has_line ? std::optional(line) : std::nullopt;
  }
  return line;
}

/// Six bits per byte, least significant first. The lowest bit of the result is the sign.
int64_t signed_varint(std::string_view bytes) {
  constexpr size_t kMaxBytes = 6;
  int64_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < kMaxBytes; ++i) {
    value |= int64_t{bytes[i] & 0x3f} << (6 * i);
    if ((bytes[i] & 0x40) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

/// From 3.11, only the first byte of an entry has its top bit set. That byte holds the entry's form
/// and the number of instructions that the entry covers.
std::optional<int64_t> line_in_locations(std::string_view table, int64_t line, int64_t offset) {
  constexpr int kOneLine = 10;
  constexpr int kNoColumns = 13;
  constexpr int kNoLocation = 15;
  for (size_t i = 0; i < table.size(); ++i) {
    const auto head = static_cast<uint8_t>(table[i]);
    if ((head & 0x80) == 0) continue;
    const int form = (head >> 3) & 0xf;
    if (form >= kOneLine && form != kNoLocation) {
      line += form < kNoColumns ? form - kOneLine : signed_varint(table.substr(i + 1));
    }
    offset -= int64_t{2} * ((head & 7) + 1);
    if (offset < 0) return form != kNoLocation ? std::optional(line) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> python_line_at(int minor, std::string_view table, int64_t first_line,
                                      int64_t offset) {
  if (offset < 0) return first_line;
  return minor >= 11 ? line_in_locations(table, first_line, offset)
                     : line_in_pairs(minor == 10, table, first_line, offset);
}

}  // namespace stressrig
