#pragma once

// One conversation: Survey and its HostReport; then Launch, and a stream of observations and fault
// entries, perhaps with TakeStacks and EndAttempt, up to AttemptEnded. Restart begins another such
// stream. Stop, at any point, is answered by Finished. The controller may hang up at any point too.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/host.h"
#include "core/observation.h"
#include "harness/protocol/job_command.h"
#include "injectors/fault_record.h"
#include "injectors/limits.h"
#include "injectors/planned_fault.h"

namespace stressrig {

inline constexpr Duration kHeartbeatEvery = std::chrono::seconds(1);
/// Either side gives the other up after this much silence.
inline constexpr Duration kLongestSilence = std::chrono::seconds(15);

/// Loading a CUDA build of libtorch from a cold network disk can take a minute.
inline constexpr Duration kLongestSurvey = std::chrono::seconds(240);

struct Survey {
  static constexpr std::string_view kType = "survey";
  /// Also start the workload to ask about its libraries and GPUs, which takes a moment.
  bool ask_workload = false;
  /// The job, if it is not the built-in one.
  std::optional<JobCommand> command;

  static void fields(auto& self, auto& field) {
    field("ask_workload", self.ask_workload);
    field("command", self.command);
  }
};

struct HostReport {
  static constexpr std::string_view kType = "host";
  std::string node;
  std::string stressrig;
  std::string kernel;
  std::string architecture;
  int cpus = 0;
  std::optional<std::string> gpu_driver;
  Bytes available_memory;
  /// Free where the work folder goes.
  Bytes available_disk;
  /// Not tried under `watch`.
  HostFeatures features;
  /// Why the job cannot run here, if it cannot.
  std::optional<std::string> no_workload;
  /// What the workload said of itself: `torch`, `cuda`, `nccl`, `gpus`.
  std::map<std::string, std::string> workload;

  static void fields(auto& self, auto& field) {
    field("node", self.node);
    field("stressrig", self.stressrig);
    field("kernel", self.kernel);
    field("architecture", self.architecture);
    field("cpus", self.cpus);
    field("gpu_driver", self.gpu_driver);
    field("available_memory_bytes", self.available_memory);
    field("available_disk_bytes", self.available_disk);
    field("features", self.features);
    field("no_workload", self.no_workload);
    field("workload", self.workload);
  }
};

/// What trainers look at only on request, because it costs time.
struct Scrutiny {
  bool gradients = false;
  /// In steps; 0 is never.
  int64_t digest_every = 0;

  static void fields(auto& self, auto& field) {
    field("gradients", self.gradients);
    field("digest_every", self.digest_every);
  }
};

inline constexpr const char* kKeptWork = "work";

/// A node's part of the plan. It holds neither the scenario's name nor its expectations.
struct Launch {
  static constexpr std::string_view kType = "launch";
  int ranks = 1;
  int64_t seed = 0;
  std::vector<std::string> workload_arguments;
  /// Runs in place of the built-in workload.
  std::optional<JobCommand> command;
  std::vector<Limit> limits;
  std::vector<PlannedFault> faults;
  Scrutiny scrutiny;
  /// A folder beside the work folder, for what is compared with a twin. The work folder is moved
  /// into it at the end, as kKeptWork.
  std::optional<std::string> keep_in;
  /// Trainers leave their final weights there too.
  bool keep_weights = false;

  static void fields(auto& self, auto& field) {
    field("ranks", self.ranks);
    field("seed", self.seed);
    field("workload_arguments", self.workload_arguments);
    field("command", self.command);
    field("limits", self.limits);
    field("faults", self.faults);
    field("scrutiny", self.scrutiny);
    field("keep_in", self.keep_in);
    field("keep_weights", self.keep_weights);
  }
};

/// Answered by the Stacks of each rank.
struct TakeStacks {
  static constexpr std::string_view kType = "take_stacks";
  static void fields(auto& /*self*/, auto& /*field*/) {}
};

struct Stacks {
  static constexpr std::string_view kType = "stacks";
  int rank = 0;
  int attempt = 1;
  std::string text;

  static void fields(auto& self, auto& field) {
    field("rank", self.rank);
    field("attempt", self.attempt);
    field("text", self.text);
  }
};

/// End the job's processes. It is ignored if they have ended already.
struct EndAttempt {
  static constexpr std::string_view kType = "end_attempt";
  /// To be observed, if a mitigation is the reason.
  std::optional<Action> action;
  /// Trainers get this first, and `grace` to act on it.
  std::optional<Signal> warning;
  Duration grace{};

  static void fields(auto& self, auto& field) {
    field("action", self.action);
    field("warning", self.warning);
    field("grace_s", self.grace);
  }
};

/// No process of the job is left, and all that they did has been reported.
struct AttemptEnded {
  static constexpr std::string_view kType = "attempt_ended";
  static void fields(auto& /*self*/, auto& /*field*/) {}
};

/// Start the job again, with the same work folder and limits.
struct Restart {
  static constexpr std::string_view kType = "restart";
  Action action;

  static void fields(auto& self, auto& field) { field("action", self.action); }
};

/// End the job, and report how each process ended.
struct Stop {
  static constexpr std::string_view kType = "stop";

  static void fields(auto& /*self*/, auto& /*field*/) {}
};

struct Heartbeat {
  static constexpr std::string_view kType = "heartbeat";

  static void fields(auto& /*self*/, auto& /*field*/) {}
};

/// The agent's last message. No process of the job is left.
struct Finished {
  static constexpr std::string_view kType = "finished";
  /// Set if the agent had to end the run.
  std::optional<std::string> error;

  static void fields(auto& self, auto& field) { field("error", self.error); }
};

using Message = std::variant<Survey, Launch, Stop, Heartbeat, HostReport, Observation, FaultEntry,
                             Finished, TakeStacks, Stacks, EndAttempt, AttemptEnded, Restart>;

}  // namespace stressrig
