#pragma once

// A kind of fault is one file that defines a FaultKind, and one row in catalogue.cpp.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "core/host/memory_group.h"
#include "core/host_features.h"
#include "core/process.h"
#include "core/rng.h"
#include "core/signals.h"
#include "injectors/link_rules.h"
#include "injectors/planned_fault.h"
#include "probe/page.h"

namespace stressrig {

/// One rank of the running job: all that a fault can reach.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  /// The rank's first living process of this role. Throws if there is none.
  virtual const Process& process(Role role) = 0;
  virtual std::vector<const Process*> processes() const = 0;

  /// How one of the rank's processes or helpers ended, once it has.
  virtual std::optional<ExitStatus> end_of(pid_t pid) const = 0;

  /// Runs `body` in a process that shares the rank's memory group but is no part of the job.
  /// It has the descriptors in `keep`.
  virtual const Process& start_helper(const std::function<int()>& body,
                                      const std::vector<int>& keep) = 0;

  /// Only for kinds with `needs_memory_group`.
  virtual MemoryGroup& memory() = 0;

  virtual probe::Page& page() = 0;
  virtual int number() const = 0;
};

/// The target's node as a whole.
class NodeControl {
 public:
  NodeControl() = default;
  NodeControl(const NodeControl&) = delete;
  NodeControl& operator=(const NodeControl&) = delete;
  virtual ~NodeControl() = default;

  /// All of the job's that live here.
  virtual std::vector<Process> processes() const = 0;
  /// A node takes its monitor with it, so nothing is observed of one that is dark. It is lit again
  /// when the job is restarted.
  virtual void set_muted(bool muted) = 0;
};

/// What a job has on its node.
struct NodeResources {
  const HostFeatures* host;
  probe::NodePage* page;
  fs::path work_dir;
  int master_port;
  /// This node's index.
  int node;
  NodeControl* machine;
  /// Of the other nodes, the nearest in number first.
  std::vector<std::string> peer_addresses;
  /// Null unless the nodes are joined by a switch of stressrig's own.
  LinkRules* links;
  /// How many faults keep each process stopped. Only the last to be undone continues it.
  std::shared_ptr<std::map<pid_t, int>> stops = std::make_shared<std::map<pid_t, int>>();
};

/// One fault on one rank, at the moment when it is due.
struct Injection {
  Target* target;
  const PlannedFault* plan;
  /// The fault's place in the scenario, which is also that of its rule in the page.
  uint32_t index;
  /// Mixes the scenario's seed, the fault, the rank and the repetition.
  uint64_t seed;
  NodeResources site;
  /// The most memory that this fault may take.
  Bytes memory_budget;

  const std::string& param(const std::string& name) const { return plan->params.at(name); }
  bool has(const std::string& name) const { return plan->params.contains(name); }
};

struct Effect {
  /// The fault is not in place yet, so its target must go on waiting.
  bool pending = false;
  /// What shows that it took effect. Until there is some, it has not.
  std::optional<std::string> evidence;
  /// When it first bit, by monotonic_now(), if that was later than its injection.
  std::optional<Duration> onset;
};

/// A fault in progress. Construction injects it and must not block; destruction undoes it.
class Fault {
 public:
  Fault() = default;
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  virtual ~Fault() = default;

  /// Called every few milliseconds, and once more after the job has ended by itself. Throws if the
  /// fault cannot be carried out as planned, which ends the run as inconclusive.
  virtual Effect poll() = 0;
  /// For the part of undoing that can fail, and then throws. Called once, before destruction.
  virtual void undo() {}
};

/// Why a fault cannot be planned so, and the key of the scenario to point at.
struct ValidationError {
  std::string key;
  std::string text;
};

/// What a scenario gives detectors to go on.
struct DetectionSetup {
  int ranks = 1;
  bool checks_gradients = false;
  bool has_digests = false;
};

/// What no monitor could see of a fault there, and why.
struct BlindSpot {
  std::string why;
  /// Its cause too, and not only its rank.
  bool total = false;
};

/// What a fault does with `target.node`.
enum class NodeScope : uint8_t {
  /// It hits each rank there.
  ranks,
  /// It hits the node as a whole, and the job loses that.
  node,
  /// It hits the node's traffic, also where a rank stands for its node.
  links,
};

struct FaultKind {
  std::string name;
  std::string summary;
  std::vector<Param> params;
  /// What `target.process` may be.
  std::vector<Role> roles{Role::trainer, Role::loader_worker, Role::loader_manager};
  NodeScope reach = NodeScope::ranks;
  /// The causes that are a right diagnosis.
  std::vector<Cause> causes;
  /// Those of them that fit a fault's parameters. May be null.
  std::vector<Cause> (*causes_of)(const PlannedFault&) = nullptr;
  /// What may follow from it, and is then no false finding.
  std::vector<Cause> effects;
  /// May be null.
  std::optional<BlindSpot> (*blind_spot)(const DetectionSetup&) = nullptr;
  /// Its target is no more at fault than other ranks, so no answer on the rank is wrong.
  bool has_no_culprit = false;
  /// How many steps a job must go on for the fault to show.
  int64_t steps_to_show = 1;
  /// It is over at once, so `for` has nothing to undo.
  bool momentary = false;
  /// Some uses of it are, so it takes `every` without `for`.
  bool may_be_momentary = false;
  /// No step is finished while it lasts.
  bool stops_steps = false;
  bool needs_loader_processes = false;
  /// It acts when the job reports a step or an epoch, so a `progress` pattern will not do.
  bool needs_reported_progress = false;
  /// It shows only when the job next loads a checkpoint.
  bool needs_checkpoints = false;
  bool needs_memory_group = false;
  /// It needs a share of the host's free memory as its `memory_budget`.
  bool takes_memory = false;
  /// It needs no running process. Without `at` that is done before launch, not before step 0.
  bool needs_no_process = false;

  /// Whether it acts on the target's GPU. May be null.
  bool (*needs_gpu)(const PlannedFault&) = nullptr;
  /// Checks what the types of the parameters cannot. May be null.
  std::optional<ValidationError> (*check)(const PlannedFault&) = nullptr;
  /// Parameters for `explore` that are strong enough to show. May be null.
  ParamValues (*draw)(Rng&) = nullptr;
  Mechanism (*mechanism)(const HostFeatures&, Role) = nullptr;
  std::unique_ptr<Fault> (*inject)(const Injection&) = nullptr;
};

template <class T>
std::unique_ptr<Fault> make_fault(const Injection& injection) {
  return std::make_unique<T>(injection);
}

inline bool needs_gpu(const FaultKind& kind, const PlannedFault& fault) {
  return kind.needs_gpu != nullptr && kind.needs_gpu(fault);
}

inline std::optional<BlindSpot> blind_spot_of(const FaultKind& kind,
                                              const DetectionSetup& setting) {
  return kind.blind_spot != nullptr ? kind.blind_spot(setting) : std::nullopt;
}

/// For a fault that shows only against other ranks.
inline std::optional<BlindSpot> blind_on_one_rank(const DetectionSetup& setting) {
  if (setting.ranks > 1) return std::nullopt;
  return BlindSpot{"one rank has no other to be compared with", true};
}

inline Mechanism signal_mechanism(const HostFeatures& /*host*/, Role /*role*/) {
  return {"signal"};
}

inline Mechanism probe_mechanism(const HostFeatures& /*host*/, Role /*role*/) {
  return {"probe"};
}

}  // namespace stressrig
