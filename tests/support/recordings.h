#pragma once

// Observations of real runs, kept in tests/data/recorded so that unit tests can replay them.

#include <optional>
#include <string>

#include "core/files.h"
#include "harness/model/diagnosis.h"
#include "harness/scenario/plan.h"

namespace stressrig::test {

/// How a recorded job came to fail.
enum class Origin : uint8_t {
  /// It ran the shipped scenario.
  injected,
  /// It ran under `watch`, and its own rank 1 did what the scenario injects.
  natural,
};

fs::path recordings_folder(Origin origin);

/// With STRESSRIG_TEST_RECORD set, stores the run's observations without this machine's name and
/// paths, if the scenario says what the diagnosis must be.
void keep_recording(const fs::path& run, Origin origin, const std::string& scenario);

/// The text of a recording, one observation on each line.
std::string read_recording(const fs::path& file);

/// Throws unless a shipped scenario without a matrix has that name.
Plan shipped_plan(const std::string& scenario);

/// Fails the test unless the diagnosis is the one that the scenario expects.
void expect_diagnosis_of(const Plan& plan, Origin origin,
                         const std::optional<Diagnosis>& diagnosis);

}  // namespace stressrig::test
