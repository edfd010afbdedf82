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

/// One acceptable way for a rank to end. Each non-empty list must contain the actual value.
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
  /// Each entry is a node index or a node name.
  std::vector<std::string> nodes;
  std::optional<Role> process;
  std::optional<Duration> within;
  std::vector<std::string> chain;
};

/// How the run's result is compared with the twin's. Without `files` or `command`, the final
/// weights are compared.
struct SameResult {
  bool wanted = true;
  double tolerance = 0;
  std::vector<std::string> files;
  /// The arguments still need one pass of expand_variables().
  std::vector<std::string> command;
  std::string cwd;
  Duration timeout = std::chrono::minutes(10);

  bool by_weights() const { return files.empty() && command.empty(); }
};

/// The variable that passes the twin's work folder to the comparison command.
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
  /// nullopt means every detector whose findings satisfy is_standstill().
  std::optional<std::string> detector;
  std::optional<Cause> cause;
  /// The signal that asks trainers to save a checkpoint first. Set only with `action: checkpoint`.
  std::optional<Signal> warning;
  Duration grace{};
};

struct WorkloadPlan {
  std::vector<std::string> arguments;
  int64_t epochs = 0;
  int64_t steps = 0;
  int64_t workers = 0;
  bool checkpoints = false;
  /// Estimates, used to refuse a job that does not fit on the host.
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
  /// The total over all nodes.
  int ranks = 0;
  std::string device;
  std::vector<Limit> limits;
  WorkloadPlan workload;
  /// The user's own job. `workload` is then empty.
  std::optional<JobCommand> command;
  std::vector<PlannedFault> faults;
  /// Mitigations other than restart and watchdog are flags in `workload.arguments`.
  std::optional<RestartPlan> restart;
  std::vector<WatchdogPlan> watchdogs;
  Expectations expect;

  /// All of the above except `variant`, written as a scenario file.
  std::string yaml;
  /// Warnings about settings that are valid but probably unintended. Each starts with its position
  /// in the file.
  std::vector<std::string> warnings;

  int ranks_per_node() const { return ranks / nodes; }
  DetectionSetup setting() const {
    return {ranks, observe_options.gradients, observe_options.digest_every > 0};
  }
};

}  // namespace stressrig
