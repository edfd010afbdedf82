#pragma once

#include <functional>
#include <vector>

#include "core/yaml/node.h"

namespace stressrig {

/// Several errors in one file, sorted by line. The message has one line for each error, and the
/// position is that of the first error.
class YamlErrors : public YamlError {
 public:
  explicit YamlErrors(std::vector<YamlError> errors);

  std::vector<YamlError> all;
};

/// Collects a file's errors, so that the user can fix them all at once.
class ErrorList {
 public:
  /// Ignores duplicates, because every run of a matrix reports the same errors.
  void add(const YamlError& error);

  /// Calls `check`, and adds the YamlError that it throws. True if there was none.
  bool check(const std::function<void()>& check);

  /// Throws YamlErrors unless the list is empty.
  void throw_if_any() const;

 private:
  std::vector<YamlError> errors_;
};

}  // namespace stressrig
