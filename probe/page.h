#pragma once

// The memory that a job's processes share with their agent: the only thing that the probe and the
// rest of stressrig have in common. There is one NodePage, and a Page for each rank. A page starts
// as zeros. It holds no pointers and no locks, because any process that uses it may be killed at
// any instruction.

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstring>
#include <ctime>

namespace stressrig::probe {

/// Changes with the layout. A probe leaves a node of another version alone.
inline constexpr uint32_t kPageVersion = 0x53520007;

/// Names the folder with the pages and the agent's doorbell, a FIFO.
inline constexpr const char* kFolderVariable = "STRESSRIG_PROBE_FOLDER";
inline constexpr const char* kNodePageFile = "node";
inline constexpr const char* kRankPagePrefix = "rank-";
inline constexpr const char* kDoorbellFile = "bell";
/// With a rank's number: the file to which its trainer writes its native stack.
inline constexpr const char* kStacksPrefix = "stacks-";

/// Passes a rank that no launcher's variable tells on to the programs that its trainer starts.
inline constexpr const char* kRankVariable = "STRESSRIG_PROBE_RANK";
inline constexpr int32_t kNoRank = -1;

/// Rules are indexed by their fault's place in the scenario.
inline constexpr uint32_t kMaxFaults = 16;

/// CLOCK_MONOTONIC, which all processes of a node share. Reading it takes no system call.
inline int64_t now_us(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return (now.tv_sec * 1'000'000) + (now.tv_nsec / 1'000);
}

/// Text in a fixed buffer. Longer text is cut.
template <size_t Capacity>
struct Text {
  static constexpr size_t kMaxLength = Capacity - 1;
  std::array<char, Capacity> bytes;

  void assign(const char* text) {
    const size_t count = strnlen(text, kMaxLength);
    memcpy(bytes.data(), text, count);
    bytes[count] = 0;
  }
  const char* data() const { return bytes.data(); }
  size_t size() const { return strnlen(bytes.data(), kMaxLength); }
};

/// A trainer's final weights are a file with this prefix and its rank. Each tensor in it is a
/// TensorHead and then its values, in the machine's own byte order.
inline constexpr const char* kWeightsPrefix = "weights-";

struct TensorHead {
  int64_t count;
  /// Of a float or a double.
  int64_t value_size;
};

/// A place in the job's progress where the trainer stops until the agent lets it go on.
struct Gate {
  enum class State : uint32_t { open, armed, reached, expired };

  std::atomic<State> state;
  /// The gate is reached in `phase` (0: between steps) once both counts have been.
  int32_t phase;
  int64_t step;
  int64_t epoch;
  /// The wait ends here, even if the trainer is stopped and wakes much later.
  std::atomic<int64_t> released_us;

  /// Lets a waiting trainer go on. With `armed` it will stop here again.
  void release(State next) {
    released_us = now_us();
    state.store(next);
    syscall(SYS_futex, &state, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  }
};

/// What a fault inside the job has done. This goes to the fault journal, never to detectors.
struct Hits {
  std::atomic<int64_t> count;
  /// CLOCK_MONOTONIC at the first hit. Set last: while it is 0, `first` is not ready.
  std::atomic<int64_t> first_us;
  Text<512> first;

  void clear() { first_us = count = 0; }
};

struct PathPattern {
  /// A real folder with a slash at its end, and a glob for the rest of the path.
  Text<1024> root;
  Text<256> glob;
};

struct FileRule {
  enum class Action : uint32_t { fail_open, fail_read, flip, zero, truncate, delay, fail_write };

  Action action;
  int32_t error;
  /// Only processes of this role, or all of the rank's for the trainer's.
  int32_t role;
  /// Mixes the scenario's seed, the fault and the rank.
  uint64_t seed;
  double probability;
  int64_t max_hits;
  int64_t delay_us;
  PathPattern files;
  Hits hits;
};

struct LeakRule {
  enum class Resource : uint32_t { memory, descriptors, threads, gpu_memory };
  enum class Period : uint32_t { step, epoch };

  Resource resource;
  Period period;
  bool unchecked;
  int64_t amount;
  int64_t reserve;
  int64_t max_total;
  std::atomic<int64_t> total;
  std::atomic<bool> exhausted;
  Hits hits;
};

/// Something that the trainer itself does at its next report of progress.
struct InProcessRule {
  enum class InProcessFault : uint32_t {
    block,
    spin,
    slow,
    segfault,
    abort,
    exit,
    gpu_spin,
    gpu_stray_write,
    gpu_assertion,
    // These need tensors, so the job's side of stressrig_probe.h does them.
    nan_gradient,
    bit_flip,
    skip_collective,
    nccl_abort,
  };

  InProcessFault fault_type;
  /// An exit code, or a bit.
  int32_t number;
  uint64_t seed;
  /// A slow step takes this much longer, and `factor` times as long to compute. A kernel spins for
  /// so long.
  int64_t delay_us;
  double factor;
  Hits hits;
  /// Why the trainer could not do it. Set before `refused`.
  Text<128> refusal;
  std::atomic<bool> refused;
};

/// The addresses of the job's other nodes, with IPv4 ones mapped into IPv6.
struct Peers {
  using Address = std::array<uint8_t, 16>;
  uint32_t count;
  std::array<Address, 256> addresses;
};

/// Asks the trainer to shut its own connections, where the agent may not reach into it.
struct CutRule {
  /// Reset those over TCP, instead of shutting those within its rank.
  bool tcp;
  Peers peers;
  std::atomic<bool> wanted;
  std::atomic<bool> done;
  Hits hits;
};

/// Where one step's time went. Waits at gates are left out, a peer's too.
struct StepTimes {
  int32_t trainer;
  int64_t step;
  int64_t total_us;
  int64_t waiting_us;
  int64_t data_us;
  int64_t reading_us;
  int64_t collectives;
  double loss;
  uint64_t digest;
  bool has_loss;
  bool has_digest;
  bool bad_gradient;
};

/// How a rank is getting on. Only `reading_us` is written by any process but the trainer.
struct StepTiming {
  static constexpr uint64_t kSlots = 512;

  /// Step number N of all that were ever written is in slot N % kSlots, until it is overwritten.
  std::atomic<uint64_t> written;
  std::array<StepTimes, kSlots> steps;
  /// Counts reports of progress and collectives.
  std::atomic<int64_t> moves;
  std::atomic<int64_t> reading_us;
  /// Begun in this step, and the latest one's c10d::OpType.
  std::atomic<int64_t> collectives;
  std::atomic<int32_t> last_collective;
  /// Whether one is under way. NCCL does not tell when one ends.
  enum class Waiting : int32_t { unknown, no, yes };
  std::atomic<Waiting> waiting;
};

/// What kind of program a process runs.
struct ProgramInfo {
  /// The address of CPython's `_PyRuntime`, from which its stacks can be read. 0 in other programs.
  uint64_t python_runtime;
  /// The N of Python 3.N.
  int32_t python_minor;
  int32_t free_threaded;
  /// It is in /usr/bin or the like.
  int32_t in_system_folder;
  /// The inode of its standard output, if that is a pipe.
  uint64_t output_pipe;
};

/// Something that happened in the job, on its way to becoming an observation.
struct Report {
  enum class Kind : uint32_t {
    // Through the node's ring, which keeps them in the order in which they caused each other.
    forked,
    executed,
    claimed,
    role,
    quit,
    signal_sent,
    signal_caught,
    child_ended,
    // Through the rank's, if the process has a rank.
    note,
    action,
    failed_call,
    step_end,
    epoch_end,
  };

  Kind kind;
  int32_t pid;
  /// The parent of a new process; the child that ended; whom a signal is for, as `kill` takes it,
  /// or from.
  int32_t other;
  int32_t rank;
  /// LOCAL_RANK. A launcher may itself have been given a RANK, which one of its ranks then shares.
  int32_t local_rank;
  int32_t role;
  /// `errno` of a failed call; the wait status of a child; a signal.
  int32_t code;
  int64_t time_us;
  int64_t step;
  int64_t epoch;
  int64_t memory_bytes;
  int64_t address_space_bytes;
  int64_t open_files;
  int64_t threads;
  /// Of a new process.
  ProgramInfo program;
  /// A call and its path; a note's key and value; a mitigation and its deed; a program's name and
  /// what it was invoked as; an error, in `text`.
  Text<32> name;
  Text<400> text;
};

/// Many writers, one reader. A writer claims the number `head`, fills that slot, then stamps it
/// with the number plus one. It needs no descriptor, so it works when the job has run out of them.
struct Ring {
  static constexpr uint64_t kSlots = 1024;
  struct Slot {
    std::atomic<uint64_t> stamp;
    Report report;
  };

  std::atomic<uint64_t> head;
  std::atomic<uint64_t> tail;
  std::atomic<int64_t> dropped;
  std::array<Slot, kSlots> slots;

  /// Gives what `tail` will be once the report is read, or 0 if there was no room.
  uint64_t push(const Report& report) {
    uint64_t number = head.load();
    do {
      if (number >= tail.load() + kSlots) {
        ++dropped;
        return 0;
      }
    } while (!head.compare_exchange_weak(number, number + 1));
    Slot& slot = slots[number % kSlots];
    slot.report = report;
    slot.stamp.store(number + 1, std::memory_order_release);
    return number + 1;
  }
};

/// A pseudo-terminal that `watch` has put between the job's output and a real terminal.
struct TerminalStandIn {
  /// Its `st_rdev`, which is 0 if there is none, and its `st_dev`.
  uint64_t device;
  uint64_t file_system;
  Text<128> real_path;
};

struct NodePage {
  uint32_t version;
  /// A new process of a rank waits until `admitted` has passed its report, so that limits and
  /// faults are in place before it goes on. Unset, nothing ever waits for the agent.
  bool admission;
  std::atomic<uint64_t> admitted;
  /// Process ids mean nothing to the agent outside this namespace.
  uint64_t pid_namespace;
  /// What LD_PRELOAD and PYTHONPATH must hold.
  Text<PATH_MAX> library;
  Text<PATH_MAX> python_hook;
  /// What trainers are to look at beyond the usual. 0 is no digests.
  bool check_gradients;
  int64_t digest_every;
  /// Trainers may be asked for their native stack, by a signal.
  bool native_stacks;
  std::array<TerminalStandIn, 2> terminals;
  /// Errors inside the probe and the Python hook, which the job never sees.
  std::atomic<int64_t> hook_errors;
  /// Where trainers leave their final weights. Empty if those are not wanted.
  Text<PATH_MAX> weights_folder;
  /// The time in which any rank waited at a gate, and when that last ended.
  std::atomic<int64_t> held_us;
  std::atomic<int64_t> held_until_us;
  /// The last port that a process could not bind because it was taken.
  std::atomic<int32_t> refused_port;
  Ring ring;
};

struct Page {
  /// The process that the progress below is of.
  std::atomic<int32_t> trainer;

  std::atomic<int64_t> step;
  std::atomic<int64_t> epoch;
  std::atomic<int64_t> planned_steps;
  std::atomic<int32_t> phase;

  StepTiming timing;
  /// The UUID of the trainer's GPU, by the time that it waits at a gate. Empty if it has none.
  Text<48> gpu;
  /// Writing to these is the checkpoint phase. The root is empty if the job has named none.
  PathPattern checkpoints;

  /// On `stack_signal` the trainer writes its native stack to `stack_fd`, and counts that.
  std::atomic<int32_t> stack_signal;
  std::atomic<int32_t> stack_fd;
  std::atomic<int32_t> stack_dumps;
  /// A stopped trainer is continued just for that, and must go no further.
  std::atomic<bool> stay_after_dump;

  /// One for each distinct trigger, one for each fault that counts steps after that, and one for
  /// limits that are set after the first step.
  std::atomic<uint32_t> gate_count;
  std::array<Gate, (2 * kMaxFaults) + 1> gates;
  /// Passed at the end of every step before it is counted, so that the agent can measure first.
  Gate before_count;

  /// Bit N: the rule of fault N is in force.
  std::atomic<uint32_t> armed_files;
  std::atomic<uint32_t> armed_leaks;
  /// A blocked trainer sleeps on this as a futex.
  std::atomic<uint32_t> armed_faults;
  std::array<FileRule, kMaxFaults> files;
  std::array<LeakRule, kMaxFaults> leaks;
  std::array<InProcessRule, kMaxFaults> in_process_faults;
  CutRule cut;

  Ring ring;

  /// How often each rule has met each path: a 40-bit key above a 24-bit count, open addressing.
  std::array<std::atomic<uint64_t>, size_t{1} << 16> accesses;
};

static_assert(std::atomic<uint64_t>::is_always_lock_free, "shared atomics must not hide a lock");

}  // namespace stressrig::probe
