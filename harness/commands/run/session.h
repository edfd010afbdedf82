#pragma once

#include <set>
#include <vector>

#include "harness/cluster/launch/fleet.h"
#include "harness/commands/run/controller.h"
#include "harness/commands/run/sequencer.h"
#include "harness/commands/run/supervisor.h"
#include "harness/diagnose/external/external_detectors.h"
#include "harness/diagnose/history.h"
#include "harness/record/run_writer.h"

namespace stressrig {

/// A job on a fleet that has been surveyed, from its launch to its end. What the nodes tell goes
/// into the record and the history, and what the supervisor decides goes to the nodes.
class Session {
 public:
  Session(const Plan& plan, Fleet& fleet, const std::vector<HostAnswer>& nodes, RunWriter& writer,
          History& history, FaultJournal& faults);

  /// Returns when no process of the job is left, or no agent.
  void run(const RunSettings& settings, const std::optional<KeepOutputs>& keep,
           Interruption& interruption);

  /// Adds it to the stream, at the time when the run was broken off.
  void note(const SchedulerEnd& end);

 private:
  Duration now() const { return monotonic_now() - launched_at_; }
  Launch launch_for(const std::optional<KeepOutputs>& keep, bool local) const;
  void take(ReceivedMessage& received);
  void set_clock(int node);
  void keep_clocks();
  void observe(const std::vector<Observation>& observations);
  /// It has neither gone, nor fallen silent together with its agent.
  bool answers(int node) const;
  bool all_have(const std::set<int>& done) const;
  void end_attempt_if_over();
  void give(Message order);
  void collect(const KeepOutputs& keep, Interruption& interruption);

  const Plan* plan_;
  Fleet* fleet_;
  const std::vector<HostAnswer>* nodes_;
  RunWriter* writer_;
  History* history_;
  FaultJournal* faults_;
  Sequencer sequencer_;
  Supervisor supervisor_;
  ExternalDetectors external_;
  Duration launched_at_{};
  Duration clocks_set_at_{};
  std::optional<Duration> aborted_at_;
  /// By node: its launch, by its own clock.
  std::map<int, Duration> origins_;
  std::set<int> attempt_ended_;
  std::set<int> finished_;
  bool attempt_is_over_ = false;
  bool stopping_ = false;
};

}  // namespace stressrig
