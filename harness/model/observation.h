#pragma once

// What a monitor on a node can see of a job. Detectors get these and nothing else, so nothing here
// may tell whether a fault was injected. docs/record.md describes the stored form; `fields` names
// the members for core/json.h.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/signals.h"
#include "core/units.h"
#include "gpu/health/gpu_events.h"
#include "harness/model/node_events.h"
#include "harness/model/vocabulary.h"

namespace stressrig {

/// Made again if a process turns out to have another role or rank.
struct ProcessStart {
  static constexpr std::string_view kType = "start";
  int pid = 0;
  Role process = Role::trainer;

  static void fields(auto& self, auto& field) {
    field("pid", self.pid);
    field("process", self.process);
  }
};

struct ProcessExit {
  static constexpr std::string_view kType = "exit";
  int pid = 0;
  Role process = Role::trainer;
  ExitStatus status;
  bool ended_by_harness = false;
  /// The process of the job that signalled it to end, as a launcher does when another rank fails.
  std::optional<int> signalled_by;
  /// Of a child, whose role says little.
  std::string program;

  static void fields(auto& self, auto& field) {
    field("pid", self.pid);
    field("process", self.process);
    field("exit_code", self.status.code);
    field("signal", self.status.signal);
    field("ended_by_harness", self.ended_by_harness);
    field.unless("signalled_by", self.signalled_by, std::nullopt);
    field.unless("program", self.program, "");
  }
};

/// What a stored text showed before its secrets were hidden. It is kept only where the hidden text
/// shows something else, so that a stored run gives the same findings as the live one.
struct Unredacted {
  std::optional<Symptom> symptom;

  friend bool operator==(const Unredacted&, const Unredacted&) = default;

  static void fields(auto& self, auto& field) { field("symptom", self.symptom); }
};

/// A process has begun to exit of its own accord. That can take a second, in which its peers fail
/// and its launcher ends it. An error of several lines makes one of these for each.
struct Quit {
  static constexpr std::string_view kType = "quit";
  int pid = 0;
  Role process = Role::trainer;
  /// The uncaught exception.
  std::optional<std::string> error;
  std::optional<Unredacted> before_hiding;

  static void fields(auto& self, auto& field) {
    field("pid", self.pid);
    field("process", self.process);
    field("error", self.error);
    field.unless("before_hiding", self.before_hiding, std::nullopt);
  }
};

/// Steps and epochs that a rank has finished.
struct Progress {
  static constexpr std::string_view kType = "progress";
  int64_t step = 0;
  int64_t epoch = 0;
  Phase phase = Phase::none;
  std::optional<int64_t> planned_steps;

  friend bool operator==(const Progress&, const Progress&) = default;

  static void fields(auto& self, auto& field) {
    field("step", self.step);
    field("epoch", self.epoch);
    field("phase", self.phase);
    field("planned_steps", self.planned_steps);
  }
};

STRESSRIG_NAMED_ENUM(NonFinite, gradient, loss)

/// One finished step of a rank. `total` less `waiting` is the rank's own time.
struct StepReport {
  static constexpr std::string_view kType = "step";
  int64_t step = 0;
  Duration total{};
  /// In collectives, for the other ranks.
  Duration waiting{};
  /// In the data phase.
  Duration data{};
  /// What all of the rank's processes spent opening and reading files meanwhile.
  Duration reading{};
  /// The trainer's main thread was ready to run, and had no CPU.
  Duration queued{};
  int64_t collectives = 0;
  std::optional<double> loss;
  /// The loss; or else this rank's own gradient, where that is checked.
  std::optional<NonFinite> non_finite;
  /// Of the weights after the step.
  std::optional<std::string> digest;

  Duration own() const { return total - waiting; }

  static void fields(auto& self, auto& field) {
    field("step", self.step);
    field("total_s", self.total);
    field("waiting_s", self.waiting);
    field("data_s", self.data);
    field("reading_s", self.reading);
    field("queued_s", self.queued);
    field("collectives", self.collectives);
    field.unless("loss", self.loss, std::nullopt);
    field.unless("non_finite", self.non_finite, std::nullopt);
    field.unless("digest", self.digest, std::nullopt);
  }
};

/// How all threads of a rank's trainer have fared with the scheduler.
struct CpuUse {
  static constexpr std::string_view kType = "cpu";
  Duration interval{};
  Duration running{};
  /// Ready to run, and without a CPU.
  Duration queued{};

  static void fields(auto& self, auto& field) {
    field("interval_s", self.interval);
    field("running_s", self.running);
    field("queued_s", self.queued);
  }
};

/// What a rank that has finished no step for a while is doing.
struct Activity {
  static constexpr std::string_view kType = "activity";
  int64_t step = 0;
  Phase phase = Phase::none;
  /// Since its last step.
  Duration still{};
  /// The median of its recent steps. Nothing in its first.
  std::optional<Duration> usual_step;
  /// Begun in this step, and the kind of the latest.
  int64_t collectives = 0;
  std::optional<std::string> collective;
  /// One is under way. Nothing if the backend does not tell.
  std::optional<bool> waiting;
  /// A process of the rank that a signal or a debugger has stopped.
  std::optional<Role> stopped;
  /// The rest is of all the rank's processes, over this long.
  Duration interval{};
  /// Running, or ready to.
  Duration cpu{};
  /// Read and written, its output included.
  int64_t io_bytes = 0;
  /// It entered a phase or a collective, or started a process.
  bool moved = false;
  /// Nothing without a GPU.
  std::optional<bool> gpu_busy;

  static void fields(auto& self, auto& field) {
    field("step", self.step);
    field("phase", self.phase);
    field("still_s", self.still);
    field("usual_step_s", self.usual_step);
    field("collectives", self.collectives);
    field("collective", self.collective);
    field("waiting", self.waiting);
    field("stopped", self.stopped);
    field("interval_s", self.interval);
    field("cpu_s", self.cpu);
    field("io_bytes", self.io_bytes);
    field("moved", self.moved);
    field("gpu_busy", self.gpu_busy);
  }
};

/// A trainer's own handler has got SIGTERM from outside the job.
struct SignalCaught {
  static constexpr std::string_view kType = "signal";
  int pid = 0;
  Signal signal;

  static void fields(auto& self, auto& field) {
    field("pid", self.pid);
    field("signal", self.signal);
  }
};

/// What a rank's trainer holds. A sample `at_epoch_end` was taken exactly there, by the trainer.
struct Sample {
  static constexpr std::string_view kType = "sample";
  int64_t step = 0;
  int64_t epoch = 0;
  bool at_epoch_end = false;
  /// Resident memory that is not backed by a file.
  Bytes memory;
  Bytes address_space;
  std::optional<int64_t> open_files;
  int64_t threads = 0;
  /// Of all the rank's processes. Only some samples have it.
  std::optional<Bytes> gpu_memory;

  static void fields(auto& self, auto& field) {
    field("step", self.step);
    field("epoch", self.epoch);
    field("at_epoch_end", self.at_epoch_end);
    field("memory_bytes", self.memory);
    field("address_space_bytes", self.address_space);
    field("open_files", self.open_files);
    field("threads", self.threads);
    field.unless("gpu_memory_bytes", self.gpu_memory, std::nullopt);
  }
};

/// How far each quantity of a Sample can rise, as the node stands now.
struct ResourceLimits {
  static constexpr std::string_view kType = "ceilings";
  std::optional<Bytes> memory;
  std::optional<Bytes> address_space;
  std::optional<int64_t> open_files;
  std::optional<int64_t> threads;
  std::optional<Bytes> gpu_memory;

  static void fields(auto& self, auto& field) {
    field("memory_bytes", self.memory);
    field("address_space_bytes", self.address_space);
    field("open_files", self.open_files);
    field("threads", self.threads);
    field.unless("gpu_memory_bytes", self.gpu_memory, std::nullopt);
  }
};

struct LogLine {
  static constexpr std::string_view kType = "log";
  std::string text;
  std::optional<Unredacted> before_hiding;

  static void fields(auto& self, auto& field) {
    field("text", self.text);
    field.unless("before_hiding", self.before_hiding, std::nullopt);
  }
};

/// A call into the C library that failed in a way that healthy programs do not meet.
struct FailedCall {
  static constexpr std::string_view kType = "failed_call";
  int pid = 0;
  Role process = Role::trainer;
  std::string call;
  /// "EIO".
  std::string error;
  std::string path;

  static void fields(auto& self, auto& field) {
    field("pid", self.pid);
    field("process", self.process);
    field("call", self.call);
    field("errno", self.error);
    field("path", self.path);
  }
};

/// A cgroup or the enforcer counted a kill among the rank's processes. Like the kernel's counter,
/// this does not say of whom.
struct OomKill {
  static constexpr std::string_view kType = "oom_kill";
  std::optional<Bytes> limit;

  static void fields(auto& self, auto& field) { field("limit_bytes", self.limit); }
};

/// Something that the job says about itself, such as its device or its framework's version.
struct JobNote {
  static constexpr std::string_view kType = "note";
  std::string key;
  std::string value;

  static void fields(auto& self, auto& field) {
    field("key", self.key);
    field("value", self.value);
  }
};

/// The key of a note: by how much the rank's step numbers are ahead of the steps that it has taken
/// in this attempt, as after loading a checkpoint.
inline constexpr const char* kStepOffsetNote = "step_offset";

/// The finding that a mitigation acts on.
struct FindingRef {
  std::string detector;
  Cause cause = Cause::undetermined;
  std::optional<int> rank;
  Duration time{};

  friend bool operator==(const FindingRef&, const FindingRef&) = default;

  static void fields(auto& self, auto& field) {
    field("detector", self.detector);
    field("cause", self.cause);
    field("rank", self.rank);
    field("time_s", self.time);
  }
};

// The mitigations that act from outside the job.
inline constexpr const char* kRestart = "restart";
inline constexpr const char* kWatchdog = "watchdog";

/// A mitigation has acted. A restart belongs to the attempt that it begins.
struct Action {
  static constexpr std::string_view kType = "action";
  std::string mitigation;
  std::string what;
  std::optional<FindingRef> finding;

  friend bool operator==(const Action&, const Action&) = default;

  static void fields(auto& self, auto& field) {
    field("mitigation", self.mitigation);
    field("what", self.what);
    field.unless("finding", self.finding, std::nullopt);
  }
};

inline constexpr const char* kDroppedLogLines = "log lines";
inline constexpr const char* kDroppedLogBytes = "log bytes";
inline constexpr const char* kDroppedHookErrors = "hook errors";

/// Observations are missing here, because they came faster than they could be kept.
struct Dropped {
  static constexpr std::string_view kType = "dropped";
  std::string what;
  int64_t count = 0;

  static void fields(auto& self, auto& field) {
    field("what", self.what);
    field("count", self.count);
  }
};

/// Time has passed, and the node is still being watched.
struct Tick {
  static constexpr std::string_view kType = "tick";

  static void fields(auto& /*self*/, auto& /*field*/) {}
};

using Event = std::variant<ProcessStart, ProcessExit, Progress, Sample, ResourceLimits, LogLine,
                           FailedCall, OomKill, JobNote, Dropped, Tick, Quit, StepReport, CpuUse,
                           Activity, SignalCaught, Action, NodeAddresses, LinkUse, ClockOffset,
                           NodeSilent, SchedulerEnd, GpuState, Xid>;

/// It shows that its node is alive. The others are made about a node.
inline bool is_from_the_node(const Event& event) {
  return !std::holds_alternative<ClockOffset>(event) &&
         !std::holds_alternative<NodeSilent>(event) && !std::holds_alternative<SchedulerEnd>(event);
}

struct Observation {
  static constexpr std::string_view kType = "observation";
  /// The place in the run's one stream, from 0.
  int64_t seq = 0;
  /// Since the job was launched.
  Duration time{};
  std::string node;
  /// Nothing for the node as a whole, and for a launcher of several ranks.
  std::optional<int> rank;
  Event event;
  /// One more each time that this rank is started again.
  int attempt = 1;

  static void fields(auto& self, auto& field) {
    field("seq", self.seq);
    field("time_s", self.time);
    field("node", self.node);
    field("rank", self.rank);
    field.unless("attempt", self.attempt, 1);
    field.flatten("type", self.event);
  }
};

}  // namespace stressrig
