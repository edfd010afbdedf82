#include "harness/agent/conductor.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "injectors/catalogue.h"

namespace stressrig {
namespace {

using GateState = probe::Gate::State;

/// How long ranks wait for the others of their cue. One of those may need the waiting ones to move.
constexpr Duration kLongestGathering = std::chrono::seconds(5);

probe::Gate& place_gate(Rank& rank, const Trigger& trigger) {
  probe::Gate& gate = rank.page().gates.at(rank.page().gate_count++);
  gate.phase = static_cast<int32_t>(trigger.phase);
  gate.step = trigger.step.value_or(0);
  gate.epoch = trigger.epoch.value_or(0);
  return gate;
}

/// Together the faults that take memory may have half of what is free.
Bytes memory_budget(const Launch& job) {
  int64_t takers = 0;
  for (const PlannedFault& fault : job.faults) {
    if (fault_kind(fault.kind).takes_memory) takers += std::ssize(fault.ranks);
  }
  return available_memory() / 2 / std::max<int64_t>(takers, 1);
}

}  // namespace

Conductor::Conductor(const Launch& job, const std::vector<std::unique_ptr<Rank>>& ranks,
                     const HostFeatures& host, const fs::path& work_dir, Monitor& monitor,
                     Reporter& reporter)
    : monitor_(&monitor), reporter_(&reporter) {
  // Placed first, so that a fault at step 1 finds the limits in force.
  for (const auto& rank : ranks) {
    if (rank->has_limits()) limit_halts_.push_back({rank.get(), &place_gate(*rank, {.step = 1})});
  }
  const Bytes budget = memory_budget(job);
  for (uint32_t index = 0; index < job.faults.size(); ++index) {
    const PlannedFault& plan = job.faults[index];
    const FaultKind& kind = fault_kind(plan.kind);
    const Mechanism mechanism = kind.mechanism(host, plan.process);
    Trigger trigger = plan.at;
    if (trigger.from_start() && !kind.acts_through_probe) trigger.step = 0;
    Cue& cue = cue_for(trigger);
    for (const int number : plan.ranks) {
      Rank* rank = ranks.at(static_cast<size_t>(number)).get();
      const uint64_t seed = stable_hash(fmt::format("fault {} rank {}", index, number),
                                        static_cast<uint64_t>(job.seed));
      cue.shots.push_back({.rank = rank,
                           .injection = {rank, &plan, index, seed, &host, work_dir, budget},
                           .record = {.index = static_cast<int>(index),
                                      .kind = plan.kind,
                                      .rank = number,
                                      .process = plan.process,
                                      .mechanism = mechanism.name.value_or(""),
                                      .emulated = mechanism.emulated}});
      const bool gated = cue.trigger.step || cue.trigger.epoch;
      if (gated && std::ranges::find(cue.halts, rank, &Halt::rank) == cue.halts.end()) {
        cue.halts.push_back({rank, &place_gate(*rank, cue.trigger)});
      }
    }
  }
  for (Halt& halt : limit_halts_) follow_rank({.step = 1}, halt);
  for (Cue& cue : cues_) advance(cue);
}

Conductor::Cue& Conductor::cue_for(const Trigger& trigger) {
  const auto found = std::ranges::find(cues_, trigger, &Cue::trigger);
  return found != cues_.end() ? *found : cues_.emplace_back(Cue{trigger});
}

void Conductor::advance() {
  for (Halt& halt : limit_halts_) {
    follow_rank({.step = 1, .attempt = halt.rank->seen().attempt()}, halt);
    if (halt.gate->state != GateState::reached || !halt.rank->has(Role::trainer)) continue;
    halt.rank->apply_limits_after_first_step();
    halt.gate->release(GateState::open);
  }
  for (Cue& cue : cues_) advance(cue);
}

void Conductor::follow_rank(const Trigger& trigger, Halt& halt) {
  const RankMonitor& seen = halt.rank->seen();
  probe::Gate& gate = *halt.gate;
  if (seen.attempt() > trigger.attempt) gate.release(GateState::open);
  if (seen.attempt() != trigger.attempt) return;
  if (!std::exchange(halt.armed, true)) gate.state = GateState::armed;
  // A rank that only prints its progress meets no gate, so nobody waits at this one.
  if (seen.progress_is_printed() && gate.state == GateState::armed &&
      trigger.phase == Phase::none && seen.progress().step >= trigger.step.value_or(0) &&
      seen.progress().epoch >= trigger.epoch.value_or(0)) {
    gate.state = GateState::reached;
  }
}

bool Conductor::all_arrived(Cue& cue) {
  const auto waits = [](const Halt& halt) { return halt.gate->state == GateState::reached; };
  const auto to_come = [](const Halt& halt) {
    return halt.gate->state == GateState::armed &&
           (!halt.rank->started() || halt.rank->has(Role::trainer));
  };
  if (std::ranges::none_of(cue.halts, waits)) return false;
  cue.first_arrival = cue.first_arrival.value_or(monotonic_now());
  return std::ranges::none_of(cue.halts, to_come) ||
         monotonic_now() > *cue.first_arrival + kLongestGathering;
}

void Conductor::advance(Cue& cue) {
  for (Halt& halt : cue.halts) follow_rank(cue.trigger, halt);
  std::vector<Halt> waiting;
  if (all_arrived(cue)) {
    std::ranges::copy_if(cue.halts, std::back_inserter(waiting),
                         [](const Halt& halt) { return halt.gate->state == GateState::reached; });
  }
  // What a rank reported on its way to the gate, such as a new loader process, must be known.
  if (!waiting.empty()) monitor_->observe();

  bool pending = false;
  for (Shot& shot : cue.shots) {
    const auto halt = std::ranges::find(cue.halts, shot.rank, &Halt::rank);
    if (halt != cue.halts.end() && halt->gate->state == GateState::expired) {
      fail(shot, "it was not in place when its target had waited as long as it may");
    }
    advance(cue, shot, std::ranges::find(waiting, shot.rank, &Halt::rank) != waiting.end());
    pending = pending || shot.effect.pending;
  }
  if (pending) return;
  for (const Halt& halt : waiting) halt.gate->release(GateState::open);
}

void Conductor::advance(Cue& cue, Shot& shot, bool target_waits) {
  const int attempt = shot.rank->seen().attempt();
  if (attempt > cue.trigger.attempt) {
    conclude(shot);
    shot.fault.reset();
    shot.effect.pending = false;
  }
  if (attempt != cue.trigger.attempt) return;
  const bool time_is_up = cue.trigger.time && reporter_->since_launch() >= *cue.trigger.time;
  if (!shot.injected && (target_waits || time_is_up || cue.trigger.from_start())) {
    const bool has_target =
        fault_kind(shot.record.kind).acts_through_probe || shot.rank->has(shot.record.process);
    // A loader process that has just been started needs a moment to say what it is.
    shot.effect.pending =
        !has_target && target_waits && shot.rank->has(Role::trainer) &&
        monotonic_now() < cue.first_arrival.value_or(Duration{}) + kLongestGathering * 2;
    const bool in_vain = target_waits && !shot.effect.pending && shot.rank->has(Role::trainer);
    if (has_target || in_vain) inject(shot);
  }
  if (shot.fault) poll(shot);
}

void Conductor::inject(Shot& shot) {
  shot.record.time = reporter_->since_launch();
  shot.record.step = shot.rank->seen().progress().step;
  shot.record.exact = !shot.rank->seen().progress_is_printed();
  shot.injected = true;
  if (const Trigger& at = shot.injection.plan->at; shot.record.exact && at.phase == Phase::none &&
                                                   shot.record.step > at.step.value_or(INT64_MAX)) {
    fail(shot, fmt::format("the rank skipped that step, and is at {}", shot.record.step));
  }
  try {
    shot.fault = fault_kind(shot.record.kind).inject(shot.injection);
  } catch (const std::exception& error) {
    fail(shot, error.what());
  }
  reporter_->record({shot.record});
}

void Conductor::poll(Shot& shot) {
  try {
    shot.effect = shot.fault->poll();
  } catch (const std::exception& error) {
    fail(shot, error.what());
  }
  if (!shot.effect.evidence || shot.record.state == FaultState::fired) return;
  shot.record.state = FaultState::fired;
  shot.record.evidence = shot.effect.evidence;
  if (shot.effect.onset) shot.record.time = reporter_->since_launch(*shot.effect.onset);
  reporter_->record({shot.record});
}

void Conductor::fail(Shot& shot, const std::string& why) {
  shot.fault.reset();
  shot.record.state = FaultState::failed;
  shot.record.evidence = why;
  reporter_->record({shot.record});
  throw Error("{} on rank {} could not be carried out: {}", shot.record.kind, shot.record.rank,
              why);
}

void Conductor::conclude(Shot& shot) {
  if (!shot.fault) return;
  poll(shot);
  if (!shot.effect.evidence || shot.effect.evidence == shot.record.evidence) return;
  shot.record.evidence = shot.effect.evidence;
  reporter_->record({shot.record});
}

void Conductor::conclude() {
  for (Cue& cue : cues_) {
    for (Shot& shot : cue.shots) conclude(shot);
  }
}

}  // namespace stressrig
