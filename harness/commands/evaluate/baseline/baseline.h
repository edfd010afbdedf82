#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/record/stored_run.h"

namespace stressrig {

/// A summary of how one scenario fails, short enough to review. Users store these files: add keys,
/// but never rename one. Enum values are kept as strings, so that a later release's values can be
/// read.
struct Baseline {
  static constexpr const char* kKind = "baseline";

  int format = kRecordFormat;
  std::string kind;
  std::string scenario;
  std::map<std::string, std::string> variant;
  /// "PyTorch 2.10.0, gloo, cpu".
  std::string stack;
  std::string verdict = "pass";

  // The fingerprint, and what it covers.
  std::string fingerprint;
  std::string outcome;
  std::vector<std::string> faults;
  std::optional<std::string> cause;
  std::optional<std::string> culprit;
  std::optional<std::string> exit;
  std::optional<std::string> symptom;

  /// From the fault's onset to the diagnosis.
  std::optional<Duration> detection;
  /// The time from the onset to the first finding, for each user-defined detector that made one.
  std::map<std::string, std::optional<Duration>> detectors;
  std::optional<Recovery> recovery;

  /// The first error that the job itself printed, and its delay after the onset. Surviving ranks
  /// race to print errors, so neither field is compared.
  std::optional<std::string> message;
  std::optional<Duration> noticed;

  std::string title() const;

  static void fields(auto& self, auto& field) {
    field("format", self.format);
    field("kind", self.kind);
    field("scenario", self.scenario);
    field.unless("variant", self.variant, {});
    field("stack", self.stack);
    field.unless("verdict", self.verdict, "pass");
    field("fingerprint", self.fingerprint);
    field("outcome", self.outcome);
    field("faults", self.faults);
    field("cause", self.cause);
    field.unless("culprit", self.culprit, std::nullopt);
    field.unless("exit", self.exit, std::nullopt);
    field.unless("symptom", self.symptom, std::nullopt);
    field.unless("detection_s", self.detection, std::nullopt);
    field.unless("detectors", self.detectors, {});
    field.unless("recovery", self.recovery, std::nullopt);
    field.unless("message", self.message, std::nullopt);
    field.unless("noticed_s", self.noticed, std::nullopt);
  }
};

/// The run must have been judged. Times are rounded to two significant digits.
Baseline baseline_of(const StoredRun& run, const RunResult& result);

/// Merges in a repeat that has the same fingerprint, keeping the worse value of each figure.
void widen(Baseline& baseline, const Baseline& repeat);

}  // namespace stressrig
