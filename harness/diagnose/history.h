#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/analysis.h"
#include "harness/diagnose/recovery_log.h"
#include "harness/model/result.h"

namespace stressrig {

/// What a run without faults has shown.
struct TwinReport {
  int64_t steps = 0;
  /// Nothing if results were not compared.
  std::optional<bool> same;
  std::optional<double> difference;
  std::optional<std::string> comparison;
  /// Why it shows nothing, if it does not.
  std::optional<std::string> inconclusive;
};

/// All that was observed of a run. It holds nothing about injected faults.
struct History {
  /// Of the first attempt.
  Analysis analysis;
  /// By number. Of very many, those in the middle are dropped.
  std::map<int, Analysis> later_attempts;
  RecoveryLog recovery;
  std::optional<TwinReport> twin;
  Duration duration{};
  int64_t hook_errors = 0;
  bool timed_out = false;
  /// A job that leaves when it is told to will be started again, while restarts last.
  bool requeues = false;
  /// Why the job was not started, if this host cannot run it.
  std::optional<std::string> skipped;
  /// Why the job was not run to its end: a signal, or a failure of the harness.
  std::optional<std::string> aborted;

  DetectorSettings settings;
  /// Of the user's own detectors.
  std::vector<Finding> external_findings;
  std::vector<DetectorReport> external_reports;
  /// When the job was found to have come to a stand, while it has not moved since.
  std::optional<Duration> stuck_since;
  int64_t standstills = 0;
  int64_t standstills_taken = 0;

  /// Whether a standstill has been found since the last call, and stacks are to be taken for it.
  bool wants_stacks();
  /// The first reason stands.
  void mark_aborted(const std::string& why) { aborted = aborted.value_or(why); }

  /// Gives it to the detectors of its attempt, and returns their analysis.
  const Analysis& observe(const Observation& observation);
  /// In order.
  std::vector<const Analysis*> attempts() const;
  /// What has become of the job since stressrig last started it.
  Outcome latest_outcome() const;

  /// That of the attempt which a result's diagnosis is of.
  const JobView& view_for(const RunResult& result) const;
};

/// Which of several failed attempts the diagnosis is of. A scenario's faults come early, and what
/// ends a real job comes last.
enum class Explain : uint8_t { first_failure, last_failure };

/// `result` says whether the job completed.
Recovery recovery_of(const History& history, const RunResult& result);

/// What became of the job, and why. It has no faults, checks or verdict.
RunResult describe_job(const History& history, Explain explain);

}  // namespace stressrig
