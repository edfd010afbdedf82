#include "core/yaml/error_list.h"

#include <algorithm>

namespace stressrig {
namespace {

/// A file with more errors is not a scenario at all, so further checks would only waste time.
constexpr size_t kMaxErrors = 100;

ScenarioError joined(const std::vector<ScenarioError>& errors) {
  const Position& first = errors.front().position;
  std::string text;
  for (const ScenarioError& error : errors) {
    text += (text.empty() ? "" : "\n") + std::string(error.what());
  }
  // ScenarioError's constructor prepends the first position again, so strip it here.
  return {first, text.substr(first.text().size() + 2)};
}

}  // namespace

ScenarioErrors::ScenarioErrors(std::vector<ScenarioError> errors)
    : ScenarioError(joined(errors)), all(std::move(errors)) {}

void ErrorList::add(const ScenarioError& error) {
  const auto same = [&](const ScenarioError& known) {
    return std::string_view(known.what()) == error.what();
  };
  if (errors_.size() < kMaxErrors && std::ranges::none_of(errors_, same)) errors_.push_back(error);
}

bool ErrorList::check(const std::function<void()>& check) {
  if (errors_.size() == kMaxErrors) return false;
  try {
    check();
    return true;
  } catch (const ScenarioErrors& several) {
    for (const ScenarioError& error : several.all) add(error);
  } catch (const ScenarioError& error) {
    add(error);
  }
  return false;
}

void ErrorList::throw_if_any() const {
  if (errors_.empty()) return;
  std::vector<ScenarioError> sorted = errors_;
  std::ranges::stable_sort(sorted, {}, [](const ScenarioError& error) {
    return std::pair(error.position.line, error.position.column);
  });
  throw ScenarioErrors(std::move(sorted));
}

}  // namespace stressrig
