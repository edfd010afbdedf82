#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/signals.h"
#include "core/units.h"
#include "harness/cluster/protocol/messages.h"
#include "harness/model/detector_settings.h"
#include "harness/model/job_command.h"
#include "harness/model/limits.h"
#include "harness/model/vocabulary.h"
#include "injectors/fault.h"
#include "injectors/planned_fault.h"

namespace stressrig {

/// One way for a rank to end. Each list that is not empty must hold the actual value.
struct RankExpectation {
  std::vector<std::string> signals;
  std::vector<std::string> exit_codes;
  /// May hold "none".
  std::vector<std::string> symptoms;
  std::vector<std::string> steps;
  std::optional<bool> ended_by_harness;
};

struct FindingExpectation {
  std::optional<std::string> detector;
  /// Alternatives.
  std::vector<std::string> causes;
  std::vector<std::string> ranks;
  /// Each an index or a name.
  std::vector<std::string> nodes;
  std::optional<Role> process;
  std::optional<Duration> within;
  std::vector<std::string> chain;
};

/// How the run's result is compared with its twin's. With neither `files` nor `command`, by the
/// final weights.
struct SameResult {
  bool wanted = true;
  double tolerance = 0;
  std::vector<std::string> files;
  /// Its words still need one expansion.
  std::vector<std::string> command;
  std::string cwd;
  Duration timeout = std::chrono::minutes(10);

  bool by_weights() const { return files.empty() && command.empty(); }
};

/// Names the twin's work folder for a comparing command.
inline constexpr const char* kTwinDirVariable = "STRESSRIG_TWIN_DIR";

struct RecoveryExpectation {
  /// Alternatives.
  std::vector<std::string> restarts;
  std::optional<int64_t> max_restarts;
  std::optional<int64_t> max_lost_steps;
  std::optional<Duration> max_downtime;
};

struct Expectations {
  std::vector<std::string> outcomes;
  /// Alternatives, by rank.
  std::map<int, std::vector<RankExpectation>> ranks;
  bool no_findings = false;
  std::optional<FindingExpectation> diagnosis;
  std::vector<FindingExpectation> findings;
  std::optional<SameResult> same_result;
  std::optional<RecoveryExpectation> recovery;

  bool empty() const {
    return outcomes.empty() && ranks.empty() && !no_findings && !diagnosis && findings.empty() &&
           !same_result && !recovery;
  }
};

struct RestartPlan {
  int64_t most = 0;
  Duration backoff{};
};

struct WatchdogPlan {
  /// Nothing stands for those that find a standstill.
  std::optional<std::string> detector;
  std::optional<Cause> cause;
  /// Set if trainers are told to save first.
  std::optional<Signal> warning;
  Duration grace{};
};

struct WorkloadPlan {
  std::vector<std::string> arguments;
  int64_t epochs = 0;
  int64_t steps = 0;
  int64_t workers = 0;
  bool checkpoints = false;
  /// Estimates, for refusing a job that the host cannot hold.
  Bytes disk;
  Bytes memory_per_rank;
};

/// One run of a scenario: checked, with every default and random choice filled in.
struct Plan {
  std::string name;
  std::string description;
  std::vector<std::string> tags;
  /// The values that the matrix gave this run.
  std::map<std::string, std::string> variant;
  int64_t seed = 0;
  std::optional<Duration> timeout;
  std::optional<Duration> survivor_grace;
  std::optional<Duration> hang_grace;
  DetectorSettings detection;
  ObserveOptions observe_options;
  std::vector<ExternalDetector> detectors;
  Duration node_timeout{};
  int nodes = 1;
  /// Empty until the nodes have answered.
  std::vector<std::string> node_names;
  /// On all nodes together.
  int ranks = 0;
  std::string device;
  std::vector<Limit> limits;
  WorkloadPlan workload;
  /// The user's own job. `workload` is then empty.
  std::optional<JobCommand> command;
  std::vector<PlannedFault> faults;
  /// The other mitigations are among the workload's arguments.
  std::optional<RestartPlan> restart;
  std::vector<WatchdogPlan> watchdogs;
  Expectations expect;

  /// All of the above but `variant`, as a scenario.
  std::string yaml;
  /// What is allowed but probably not meant, each with its position.
  std::vector<std::string> warnings;

  int ranks_per_node() const { return ranks / nodes; }
  DetectionSetup setting() const {
    return {ranks, observe_options.gradients, observe_options.digest_every > 0};
  }
};

}  // namespace stressrig
