#include "core/units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "core/error.h"
#include "core/text.h"

namespace stressrig {
namespace {

struct Unit {
  std::string_view name;
  int64_t factor;
};

// Where several units divide a value, exact_text takes the first.
constexpr auto kSizeUnits = std::to_array<Unit>({
    {"TiB", 1LL << 40},
    {"GiB", 1LL << 30},
    {"MiB", 1LL << 20},
    {"TB", 1'000'000'000'000},
    {"GB", 1'000'000'000},
    {"MB", 1'000'000},
    {"KiB", 1LL << 10},
    {"KB", 1'000},
    {"B", 1},
    // Slurm's and Kubernetes' spellings.
    {"T", 1LL << 40},
    {"G", 1LL << 30},
    {"M", 1LL << 20},
    {"K", 1LL << 10},
    {"Ti", 1LL << 40},
    {"Gi", 1LL << 30},
    {"Mi", 1LL << 20},
    {"Ki", 1LL << 10},
});
constexpr auto kTimeUnits = std::to_array<Unit>({
    {"h", 3'600'000'000},
    {"m", 60'000'000},
    {"s", 1'000'000},
    {"ms", 1'000},
    {"us", 1},
    {"min", 60'000'000},
    {"sec", 1'000'000},
    {"d", 86'400'000'000},
});

/// A double represents every integer up to this bound, and sums of such values cannot overflow.
constexpr double kMaxQuantity = 9e15;

/// Parses the number at the start of `text`, and removes it from `text`.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(static_cast<double>(value))) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return value;
}

int64_t parse_quantity(std::string_view text, std::span<const Unit> units, std::string_view what,
                       std::string_view usual_unit) {
  const std::string shown = printable(trim(text), 40);
  std::string_view rest = trim(text);
  const auto number = take_number<double>(rest);
  if (!number || *number < 0 || rest.starts_with(',')) {
    throw InputError("'{}' is not a {}; write it like 2{} or 1.5{}", shown, what, usual_unit,
                     usual_unit);
  }
  rest = trim(rest);
  if (rest.empty()) {
    if (*number == 0) return 0;
    throw InputError("the {} '{}' has no unit; did you mean '{}{}'?", what, shown, shown,
                     usual_unit);
  }
  std::vector<std::string> names;
  for (const Unit& unit : units) {
    names.emplace_back(unit.name);
    if (lower(unit.name) != lower(rest)) continue;
    const double value = *number * static_cast<double>(unit.factor);
    if (value > kMaxQuantity) throw InputError("the {} '{}' is too large", what, shown);
    return std::llround(value);
  }
  if (what == "size" &&
      (lower(rest).find("bit") != std::string::npos || lower(rest).ends_with("bps"))) {
    throw InputError("'{}' is in bits; divide by 8, and write it in bytes, like 125MB", shown);
  }
  throw InputError("unknown unit in the {} '{}'; {}", what, shown, suggest(rest, names));
}

std::string exact_quantity(int64_t value, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(units, [&](Unit u) { return value % u.factor == 0; });
  return fmt::format("{}{}", value / unit->factor, unit->name);
}

}  // namespace

int64_t parse_integer(std::string_view text) {
  std::string digits(trim(text));
  std::erase(digits, '_');
  std::string_view rest = digits;
  if (const auto value = take_number<int64_t>(rest); value && rest.empty()) return *value;
  // Generated files write integers as 12.0 or 1e3. "1.000" is rejected, because it may mean 1000.
  rest = digits;
  const auto real = take_number<double>(rest);
  if (real && rest.empty() && std::floor(*real) == *real && std::abs(*real) <= kMaxQuantity &&
      !digits.ends_with(".000")) {
    return static_cast<int64_t>(*real);
  }
  throw InputError("'{}' is not a whole number", printable(text, 40));
}

double parse_real(std::string_view text) {
  std::string_view rest = trim(text);
  const auto value = take_number<double>(rest);
  if (!value || !rest.empty()) {
    throw InputError("'{}' is not a number; write it like 0.05", printable(text, 40));
  }
  return *value;
}

Bytes parse_size(std::string_view text) {
  return {parse_quantity(text, kSizeUnits, "size", "MiB")};
}

Duration parse_duration(std::string_view text) {
  return Duration{parse_quantity(text, kTimeUnits, "time", "s")};
}

std::string exact_text(Bytes size) {
  return size.count == 0 ? "0B" : exact_quantity(size.count, kSizeUnits);
}

std::string exact_text(Duration duration) {
  return duration.count() == 0 ? "0s" : exact_quantity(duration.count(), kTimeUnits);
}

std::string rounded_text(Bytes size) {
  for (const Unit& unit : kSizeUnits) {
    if (!unit.name.ends_with("iB") || std::abs(size.count) < unit.factor) continue;
    const double value = static_cast<double>(size.count) / static_cast<double>(unit.factor);
    return fmt::format("{:.{}f} {}", value, std::abs(value) < 10 ? 1 : 0, unit.name);
  }
  return fmt::format("{} B", size.count);
}

std::string rounded_text(Duration duration) {
  const double seconds = seconds_of(duration);
  return fmt::format("{:.{}f} s", seconds, seconds < 100 ? 2 : 0);
}

}  // namespace stressrig
