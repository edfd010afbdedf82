#pragma once

#include "harness/commands/validate/profile.h"
#include "harness/commands/validate/stored.h"

namespace stressrig {

/// Which stored results are too old to pass.
struct AgeLimit {
  /// nullopt means no limit.
  std::optional<Duration> max_age;
  /// The time from which ages are measured, since the Unix epoch.
  Duration now{};
};

/// Without --max-age: a week, counted from the newest result, so that an archive can be merged.
AgeLimit default_age_limit(const StoredValidations& stored, Duration now);

/// Collects the latest result of each node, check and link, without comparing them. A node in
/// `expected` that has no result fails.
Validation merge_validations(const StoredValidations& stored,
                             const std::vector<std::string>& expected, const AgeLimit& limit);

/// Adds an inconclusive figure for each check that a node has not run, if other nodes have run it
/// or the profile requires it.
void mark_missing_checks(Validation& merged, const Profile& profile);

}  // namespace stressrig
