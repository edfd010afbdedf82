#include "core/yaml/error_list.h"

#include <algorithm>

namespace stressrig {
namespace {

/// A file with more errors is not a scenario at all, so further checks would only waste time.
constexpr size_t kMaxErrors = 100;

YamlError joined(const std::vector<YamlError>& errors) {
  const Position& first = errors.front().position;
  std::string text;
  for (const YamlError& error : errors) {
    text += (text.empty() ? "" : "\n") + std::string(error.what());
  }
  // YamlError's constructor prepends the first position again, so strip it here.
  return {first, text.substr(first.text().size() + 2)};
}

}  // namespace

YamlErrors::YamlErrors(std::vector<YamlError> errors)
    : YamlError(joined(errors)), all(std::move(errors)) {}

void ErrorList::add(const YamlError& error) {
  const auto same = [&](const YamlError& known) {
    return std::string_view(known.what()) == error.what();
  };
  if (errors_.size() < kMaxErrors && std::ranges::none_of(errors_, same)) errors_.push_back(error);
}

bool ErrorList::check(const std::function<void()>& check) {
  if (errors_.size() == kMaxErrors) return false;
  try {
    check();
    return true;
  } catch (const YamlErrors& several) {
    for (const YamlError& error : several.all) add(error);
  } catch (const YamlError& error) {
    add(error);
  }
  return false;
}

void ErrorList::throw_if_any() const {
  if (errors_.empty()) return;
  std::vector<YamlError> sorted = errors_;
  std::ranges::stable_sort(sorted, {}, [](const YamlError& error) {
    return std::pair(error.position.line, error.position.column);
  });
  throw YamlErrors(std::move(sorted));
}

}  // namespace stressrig
