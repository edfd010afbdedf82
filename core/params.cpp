#include "core/params.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/signals.h"
#include "core/units.h"

namespace stressrig {
namespace {

std::string bound_text(const Param& param, double bound) {
  if (param.type == ParamType::size) return exact_text(Bytes{std::llround(bound)});
  if (param.type == ParamType::duration) return exact_text(Duration{std::llround(bound * 1e6)});
  return fmt::format("{}", bound);
}

/// Passes `spelling` through if `value` is in range.
std::string in_range(const Param& param, double value, std::string spelling) {
  if (value < param.min) {
    throw InputError("{} is too small; the minimum is {}", spelling, bound_text(param, param.min));
  }
  if (value > param.max) {
    throw InputError("{} is too large; the maximum is {}", spelling, bound_text(param, param.max));
  }
  return spelling;
}

std::string canonical_boolean(std::string_view text) {
  const std::string word = lower(trim(text));
  if (word == "true" || word == "yes" || word == "on") return "true";
  if (word == "false" || word == "no" || word == "off") return "false";
  throw InputError("'{}' is neither true nor false", printable(text, 40));
}

std::string canonical_integer(const Param& param, std::string_view text) {
  const int64_t value = parse_integer(text);
  return in_range(param, static_cast<double>(value), std::to_string(value));
}

std::string canonical_size(const Param& param, std::string_view text) {
  const Bytes size = parse_size(text);
  return in_range(param, static_cast<double>(size.count), exact_text(size));
}

std::string canonical_typed(const Param& param, std::string_view text) {
  switch (param.type) {
    case ParamType::boolean: return canonical_boolean(text);
    case ParamType::integer: return canonical_integer(param, text);
    case ParamType::real: {
      const double value = parse_real(text);
      return in_range(param, value, fmt::format("{}", value));
    }
    case ParamType::size: return canonical_size(param, text);
    case ParamType::duration: {
      const Duration duration = parse_duration(text);
      return in_range(param, seconds_of(duration), exact_text(duration));
    }
    case ParamType::signal: return signal_name(parse_signal(text));
    case ParamType::amount:
      return trim(text).find_first_not_of("0123456789_.+-") == std::string_view::npos
                 ? canonical_integer(param, text)
                 : canonical_size(param, text);
    case ParamType::word:
      throw InputError("unknown value '{}'; {}", printable(text, 40), suggest(text, param.words));
    case ParamType::text:
    case ParamType::path:
    case ParamType::folder:
    case ParamType::command: break;
  }
  return std::string(text);
}

std::optional<std::string> type_phrase(ParamType type) {
  switch (type) {
    case ParamType::boolean: return "true or false";
    case ParamType::integer: return "a whole number";
    case ParamType::real: return "a number";
    case ParamType::size: return "a size";
    case ParamType::duration: return "a time";
    case ParamType::signal: return "a signal";
    case ParamType::amount: return "a size or a count";
    case ParamType::text: return "text";
    case ParamType::path: return "a path";
    case ParamType::folder: return "a folder";
    case ParamType::command: return "a list of words";
    case ParamType::word: break;
  }
  return std::nullopt;
}

}  // namespace

std::string canonical_value(const Param& param, std::string_view text) {
  const std::string folded = lower(trim(text));
  const auto word =
      std::ranges::find_if(param.words, [&](const std::string& w) { return lower(w) == folded; });
  if (word != param.words.end()) return *word;
  try {
    return canonical_typed(param, text);
  } catch (const InputError&) {
    const auto close = nearest(text, param.words);
    if (!close) throw;
    throw InputError("unknown value '{}'; did you mean '{}'?", printable(text, 40), *close);
  }
}

std::string describe_type(const Param& param) {
  std::vector<std::string> forms = param.words;
  if (const auto phrase = type_phrase(param.type)) forms.insert(forms.begin(), *phrase);
  return join_or(forms);
}

}  // namespace stressrig
