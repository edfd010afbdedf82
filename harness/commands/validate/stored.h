#pragma once

#include "harness/commands/validate/validation.h"

namespace stressrig {

struct StoredValidation {
  fs::path file;
  Validation validation;
};

struct StoredValidations {
  /// Never empty.
  std::vector<StoredValidation> results;
  std::vector<Unreadable> unreadable;
};

/// Reads the results of `validate` from these files and below these folders. Unrelated JSON files
/// are ignored. Throws InputError if a path contains no result, or if no result is readable.
StoredValidations read_validations(const std::vector<std::string>& paths);

}  // namespace stressrig
