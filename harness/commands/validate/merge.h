#pragma once

#include "harness/commands/validate/profile.h"
#include "harness/commands/validate/stored.h"

namespace stressrig {

/// Which stored results are too old to pass.
struct AgeLimit {
  /// Nothing for no limit.
  std::optional<Duration> max_age;
  /// What ages count from, since 1970.
  Duration now{};
};

/// Without --max-age: a week, counted from the newest result, so that an archive can be merged.
AgeLimit default_age_limit(const StoredValidations& stored, Duration now);

/// The latest result of each node, check and link, not yet compared. Each of `expected` that has
/// none fails.
Validation merge_validations(const StoredValidations& stored,
                             const std::vector<std::string>& expected, const AgeLimit& limit);

/// Gives each node an inconclusive figure for a check that others have run, or that the profile
/// has.
void mark_missing_checks(Validation& merged, const Profile& profile);

}  // namespace stressrig
