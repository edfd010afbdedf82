// CPython describes these formats in Objects/lnotab_notes.txt and InternalDocs/code_objects.md.

#include "harness/observe/python_lines.h"

namespace stressrig {
namespace {

/// 3.9 and 3.10 have pairs of bytes: a distance in the bytecode, and a change of line. In 3.9 the
/// change comes after that distance, and in 3.10 before it.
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

/// Six bits a byte, lowest first, with the sign in the lowest bit of all.
int64_t signed_varint(std::string_view bytes) {
  constexpr size_t kMaxBytes = 6;
  int64_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < kMaxBytes; ++i) {
    value |= int64_t{bytes[i] & 0x3f} << (6 * i);
    if ((bytes[i] & 0x40) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

/// From 3.11 an entry begins with the only byte in it whose top bit is set. That byte has the
/// entry's form, and the number of instructions that it covers.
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
