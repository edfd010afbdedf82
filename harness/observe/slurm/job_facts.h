#pragma once

// What Slurm knows of a job. `explain --json` prints these keys: add to them, but never rename one.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/node_events.h"

namespace stressrig {

/// The job as a whole, or one of its steps. All is spelled as Slurm does.
struct SlurmStep {
  std::string id;
  std::string state;
  /// The code and the signal: "0:9".
  std::string exit_code;
  std::string nodes;
  /// Of its largest task.
  std::optional<std::string> peak_memory;
  std::optional<std::string> peak_memory_node;
  std::optional<std::string> requested_memory;

  /// In the manner of `scontrol show job`, which the table of signatures knows.
  std::string line() const;

  static void fields(auto& self, auto& field) {
    field("id", self.id);
    field("state", self.state);
    field("exit_code", self.exit_code);
    field("nodes", self.nodes);
    field("peak_memory", self.peak_memory);
    field("peak_memory_node", self.peak_memory_node);
    field("requested_memory", self.requested_memory);
  }
};

struct SlurmFacts {
  /// The job comes first.
  std::vector<SlurmStep> steps;
  /// Those that exist.
  std::vector<std::string> logs;
  /// What could not be found out, and why.
  std::vector<std::string> gaps;

  static void fields(auto& self, auto& field) {
    field("steps", self.steps);
    field("logs", self.logs);
    field("gaps", self.gaps);
  }
};

/// From sacct and scontrol. Throws InputError if neither knows the job.
SlurmFacts slurm_facts(const std::string& job);

/// Whether Slurm is ending the job or has ended it, and why. Ask only of one that has just failed:
/// a job that is winding up by itself looks cancelled for a moment.
std::optional<SchedulerEnd> ask_why_slurm_ended(const std::string& job);

/// Those of `nodes` on which Slurm would start nothing, each with the reason.
std::map<std::string, std::string> unavailable_nodes(const std::vector<std::string>& nodes);

/// Why Slurm has ended a job, from what srun has printed.
std::optional<SchedulerEnd> slurm_end_in(std::string_view printed);

}  // namespace stressrig
