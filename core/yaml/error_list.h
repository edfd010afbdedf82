#pragma once

#include <functional>
#include <vector>

#include "core/yaml/node.h"

namespace stressrig {

/// Several mistakes in one file, in the order of their lines. Its text has a line for each, and its
/// position is that of the first.
class ScenarioErrors : public ScenarioError {
 public:
  explicit ScenarioErrors(std::vector<ScenarioError> errors);

  std::vector<ScenarioError> all;
};

/// Collects a file's mistakes, so that the user can mend them all in one go.
class ErrorList {
 public:
  /// Ignores one that it has already, as each run of a matrix repeats the others' mistakes.
  void add(const ScenarioError& error);

  /// Calls `check`, and adds the ScenarioError that it throws. True if there was none.
  bool check(const std::function<void()>& check);

  /// Throws ScenarioErrors unless the list is empty.
  void throw_if_any() const;

 private:
  std::vector<ScenarioError> errors_;
};

}  // namespace stressrig
