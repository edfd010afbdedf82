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

/// The results of `validate` in these files and below these folders. JSON files of other kinds are
/// ignored. Throws InputError for a path that holds nothing, and if no result can be read at all.
StoredValidations read_validations(const std::vector<std::string>& paths);

}  // namespace stressrig
