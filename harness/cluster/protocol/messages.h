#pragma once

// One conversation: HostQuery, answered by HostAnswer; then Launch, answered by Launched and a
// stream of observations and fault entries, perhaps with TakeStacks and EndAttempt, up to
// AttemptEnded. Restart begins another such stream. Stop, at any point, is answered by Finished,
// and Collect may follow. An agent cleans up when the controller hangs up, which it may do at any
// point.
//
// Under `validate` the HostQuery is followed by RemoteCommands instead.
//
// All agents get each of the controller's messages.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/cluster/protocol/remote_command.h"
#include "harness/model/fault_record.h"
#include "harness/model/host_report.h"
#include "harness/model/job_command.h"
#include "harness/model/limits.h"
#include "harness/model/observation.h"
#include "harness/model/observe_options.h"
#include "harness/model/stacks.h"
#include "injectors/planned_fault.h"

namespace stressrig {

inline constexpr Duration kHeartbeatEvery = std::chrono::seconds(1);
/// Either side gives the other up after this much silence.
inline constexpr Duration kSilenceTimeout = std::chrono::seconds(15);

/// Loading a CUDA build of libtorch from a cold network disk can take a minute.
inline constexpr Duration kHostQueryTimeout = std::chrono::seconds(240);

struct HostQuery {
  static constexpr std::string_view kType = "survey";
  /// Also start the workload to ask about its libraries and GPUs, which takes a moment.
  bool ask_workload = false;
  /// The job, if it is not the built-in one.
  std::optional<JobCommand> command;
  int nodes = 1;
  /// Also try whether faults can act on a GPU.
  bool ask_gpu = false;
  /// Each node sets a Rendezvous aside, and not only the first.
  bool all_host = false;

  static void fields(auto& self, auto& field) {
    field("ask_workload", self.ask_workload);
    field("command", self.command);
    field("nodes", self.nodes);
    field("ask_gpu", self.ask_gpu);
    field("all_host", self.all_host);
  }
};

/// What the first node has set aside for the job.
struct Rendezvous {
  std::string address = "127.0.0.1";
  int port = 0;
  /// A node that sees this folder uses it too.
  std::string work_dir;

  static void fields(auto& self, auto& field) {
    field("address", self.address);
    field("port", self.port);
    field("work_dir", self.work_dir);
  }
};

struct HostAnswer {
  static constexpr std::string_view kType = "surveyed";
  HostReport host;
  /// From the first node.
  std::optional<Rendezvous> rendezvous;
  int agent_pid = 0;

  static void fields(auto& self, auto& field) {
    field("host", self.host);
    field("meeting", self.rendezvous);
    field("agent_pid", self.agent_pid);
  }
};

inline constexpr const char* kKeptWork = "work";

struct NodePlace {
  std::string name;
  std::vector<std::string> addresses;

  static void fields(auto& self, auto& field) {
    field("name", self.name);
    field("addresses", self.addresses);
  }
};

/// The plan, of which each node takes its part. It holds neither the scenario's name nor its
/// expectations.
struct Launch {
  static constexpr std::string_view kType = "launch";
  std::vector<NodePlace> nodes;
  int ranks_per_node = 1;
  Rendezvous rendezvous;
  int64_t seed = 0;
  std::vector<std::string> workload_arguments;
  /// An estimate; 0 if there is none.
  Bytes memory_per_rank;
  /// Runs in place of the built-in workload.
  std::optional<JobCommand> command;
  std::vector<Limit> limits;
  std::vector<PlannedFault> faults;
  ObserveOptions observe_options;
  /// A folder of the controller's for what is compared with a twin, if the nodes are on its
  /// machine.
  std::optional<std::string> keep_in;
  /// Trainers leave their final weights.
  bool keep_weights = false;

  int node_of(int rank) const { return rank / ranks_per_node; }

  static void fields(auto& self, auto& field) {
    field("nodes", self.nodes);
    field("ranks_per_node", self.ranks_per_node);
    field("meeting", self.rendezvous);
    field("seed", self.seed);
    field("workload_arguments", self.workload_arguments);
    field("memory_per_rank_bytes", self.memory_per_rank);
    field("command", self.command);
    field("limits", self.limits);
    field("faults", self.faults);
    field("scrutiny", self.observe_options);
    field("keep_in", self.keep_in);
    field("keep_weights", self.keep_weights);
  }
};

struct Launched {
  static constexpr std::string_view kType = "launched";
  /// What the node's times count from, by its monotonic clock.
  Duration origin{};

  static void fields(auto& self, auto& field) { field("origin_s", self.origin); }
};

/// A token or password that a node has seen. It goes ahead of any text that may hold it, as the
/// controller hides secrets only when it stores or prints that text.
struct SecretSeen {
  static constexpr std::string_view kType = "secret_seen";
  std::string value;

  static void fields(auto& self, auto& field) { field("value", self.value); }
};

/// The agent is about to do something long, and its next Tick may be late.
struct Busy {
  static constexpr std::string_view kType = "busy";
  static void fields(auto& /*self*/, auto& /*field*/) {}
};

/// A node has come to a trigger that others share: its targets wait there, or it has seen the line.
/// The controller passes this on.
struct TriggerReached {
  static constexpr std::string_view kType = "cue_reached";
  int group = 0;
  int node = 0;
  int attempt = 1;

  static void fields(auto& self, auto& field) {
    field("cue", self.group);
    field("node", self.node);
    field("attempt", self.attempt);
  }
};

/// Answered by the Stacks of each rank.
struct TakeStacks {
  static constexpr std::string_view kType = "take_stacks";
  static void fields(auto& /*self*/, auto& /*field*/) {}
};

/// End the job's processes. It is ignored if they have ended already.
struct EndAttempt {
  static constexpr std::string_view kType = "end_attempt";
  /// To be observed, if a mitigation is the reason.
  std::optional<Action> action;
  /// Trainers get this first, and `grace` to act on it.
  std::optional<Signal> warning;
  Duration grace{};
  /// The node that reports the action.
  int speaker = 0;

  static void fields(auto& self, auto& field) {
    field("action", self.action);
    field("warning", self.warning);
    field("grace_s", self.grace);
    field("speaker", self.speaker);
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
  int attempt = 2;

  static void fields(auto& self, auto& field) {
    field("action", self.action);
    field("attempt", self.attempt);
  }
};

/// End the job, and report how each process ended.
struct Stop {
  static constexpr std::string_view kType = "stop";

  static void fields(auto& /*self*/, auto& /*field*/) {}
};

/// An agent sends each of the controller's back, with its own clocks added.
struct Heartbeat {
  static constexpr std::string_view kType = "heartbeat";
  /// By the controller's monotonic clock.
  Duration sent{};
  Duration monotonic{};
  Duration wall{};

  static void fields(auto& self, auto& field) {
    field("sent_s", self.sent);
    field("monotonic_s", self.monotonic);
    field("wall_s", self.wall);
  }
};

/// Hand over what a twin is compared with: the final weights, or else the work folder, as
/// kKeptWork. Answered by Collected; without `Launch::keep_in`, after the Pieces of those files.
struct Collect {
  static constexpr std::string_view kType = "collect";
  static void fields(auto& /*self*/, auto& /*field*/) {}
};

/// The next bytes of a file.
struct FileChunk {
  static constexpr std::string_view kType = "piece";
  std::string path;
  std::string hex;

  static void fields(auto& self, auto& field) {
    field("path", self.path);
    field("hex", self.hex);
  }
};

struct Collected {
  static constexpr std::string_view kType = "collected";
  static void fields(auto& /*self*/, auto& /*field*/) {}
};

/// From the shell that started an agent on another machine, when that has ended or was not found.
struct Exited {
  static constexpr std::string_view kType = "exited";
  std::string node;
  int code = 0;

  static void fields(auto& self, auto& field) {
    field("node", self.node);
    field("code", self.code);
  }
};

/// No process of the job is left.
struct Finished {
  static constexpr std::string_view kType = "finished";
  /// Set if the agent had to end the run. It then leaves.
  std::optional<std::string> error;

  static void fields(auto& self, auto& field) { field("error", self.error); }
};

using Message =
    std::variant<Observation, Heartbeat, FaultEntry, HostQuery, HostAnswer, Launch, Launched, Busy,
                 TriggerReached, TakeStacks, Stacks, EndAttempt, AttemptEnded, Restart, Stop,
                 Finished, Collect, FileChunk, Collected, Exited, RemoteCommand,
                 CancelRemoteCommand, RemoteCommandDone, SecretSeen>;

}  // namespace stressrig
