#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

namespace stressrig {
namespace {

/// Edit distance in which swapping two neighbours costs one.
size_t distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(above.begin(), above.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    before.swap(above);
    above.swap(row);
  }
  return above[b.size()];
}

/// The length of the UTF-8 character that starts `text`, or 0 if none does.
size_t character_length(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
  const uint8_t lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (text.size() < length) return 0;
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  const bool overlong = (lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xF0 && byte(1) < 0x90);
  const bool unassignable = (lead == 0xED && byte(1) > 0x9F) || (lead == 0xF4 && byte(1) > 0x8F);
  return overlong || unassignable ? 0 : length;
}

/// `character` must be one valid UTF-8 character of 2 bytes or more.
uint32_t code_point(std::string_view character) {
  uint32_t point = static_cast<uint8_t>(character[0]) & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) {
    point = (point << 6) | (static_cast<uint8_t>(byte) & 0x3FU);
  }
  return point;
}

/// True for the C1 controls, the line separators and Unicode's default-ignorable code points,
/// except the variation selectors that follow emoji.
bool is_invisible(uint32_t point) {
  using Range = std::pair<uint32_t, uint32_t>;
  constexpr std::array kRanges{
      Range{0x80, 0x9F},       Range{0xAD, 0xAD},      Range{0x34F, 0x34F},
      Range{0x61C, 0x61C},     Range{0x115F, 0x1160},  Range{0x17B4, 0x17B5},
      Range{0x180B, 0x180F},   Range{0x200B, 0x200F},  Range{0x2028, 0x202E},
      Range{0x2060, 0x206F},   Range{0x3164, 0x3164},  Range{0xFEFF, 0xFEFF},
      Range{0xFFA0, 0xFFA0},   Range{0xFFF0, 0xFFFB},  Range{0x1BCA0, 0x1BCA3},
      Range{0x1D173, 0x1D17A}, Range{0xE0000, 0xE0FFF}};
  return std::ranges::any_of(
      kRanges, [&](const Range& range) { return point >= range.first && point <= range.second; });
}

void append_visibly(std::string& text, std::string_view character) {
  const uint32_t point = character.size() > 1 ? code_point(character) : 0;
  if (!is_invisible(point)) {
    text += character;
  } else if (point <= 0xFFFF) {
    text += fmt::format("\\u{:04x}", point);
  } else {
    text += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (point >> 10), 0xDC00 + (point & 0x3FF));
  }
}

std::string shift_letters(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return result;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i > 0 ? separator : "").append(parts[i]);
  return text;
}

std::string join_or(std::vector<std::string> parts) {
  if (parts.size() < 2) return join(parts, "");
  const std::string last = parts.back();
  parts.pop_back();
  return join(parts, ", ") + " or " + last;
}

std::string lower(std::string_view text) {
  return shift_letters(text, 'A', 'a');
}

std::string upper(std::string_view text) {
  return shift_letters(text, 'a', 'A');
}

std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates) {
  const std::string wanted = lower(word.substr(0, 64));
  const size_t allowed = std::max<size_t>(wanted.size() > 3 ? 2 : 1, wanted.size() / 3);
  size_t best = allowed + 1;
  std::optional<std::string> found;
  for (const std::string& candidate : candidates) {
    const std::string folded = lower(candidate);
    size_t cost = distance(wanted, folded);
    if (wanted.size() >= 3 && folded.find(wanted) != std::string::npos) {
      cost = std::min(cost, allowed);
    }
    if (cost < best) {
      best = cost;
      found = candidate;
    }
  }
  return found;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates) {
  if (const auto close = nearest(word, candidates)) {
    return fmt::format("did you mean '{}'?", *close);
  }
  return "expected " + join_or(candidates);
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const size_t length = character_length(text);
    result.append(length == 0 ? "\xEF\xBF\xBD" : text.substr(0, length));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string escape_invisible(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const size_t length = std::max<size_t>(character_length(text), 1);
    append_visibly(result, text.substr(0, length));
    text.remove_prefix(length);
  }
  return result;
}

std::string printable(std::string_view text, size_t max_bytes) {
  std::string result;
  while (!text.empty()) {
    if (result.size() >= max_bytes) return result + "...";
    const auto lead = static_cast<uint8_t>(text[0]);
    const size_t length = character_length(text);
    const bool c1_control = length == 2 && lead == 0xC2 && static_cast<uint8_t>(text[1]) < 0xA0;
    if (lead == '\t' || lead == '\n') {
      result += ' ';
    } else if (length == 0 || lead < 0x20 || lead == 0x7F || c1_control) {
      result += fmt::format("\\x{:02x}", lead);
    } else {
      append_visibly(result, text.substr(0, length));
      text.remove_prefix(length - 1);
    }
    text.remove_prefix(1);
  }
  return result;
}

}  // namespace stressrig
