#include "harness/cluster/agent/conductor.h"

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

}  // namespace

Conductor::Conductor(const Launch& job, const std::vector<std::unique_ptr<Rank>>& ranks,
                     const Site& site, Bytes memory_budget, Monitor& monitor,
                     AgentReporter& reporter)
    : node_(site.node), monitor_(&monitor), reporter_(&reporter) {
  // Placed first, so that a fault at step 1 finds the limits in force.
  for (const auto& rank : ranks) {
    if (rank->has_limits()) limit_halts_.push_back({rank.get(), &place_gate(*rank, {.step = 1})});
  }
  for (uint32_t index = 0; index < job.faults.size(); ++index) {
    const PlannedFault& plan = job.faults[index];
    const FaultKind& kind = fault_kind(plan.kind);
    Trigger trigger = plan.at;
    if (trigger.from_start() && !kind.needs_no_process) trigger.step = 0;
    Cue& cue = cue_for(trigger);
    for (const int number : plan.ranks) {
      cue.nodes.try_emplace(job.node_of(number), 0);
      if (job.node_of(number) != node_) continue;
      Rank* rank = ranks.at(static_cast<size_t>(number % job.ranks_per_node)).get();
      const uint64_t seed = stable_hash(fmt::format("fault {} rank {}", index, number),
                                        static_cast<uint64_t>(job.seed));
      cue.shots.emplace_back(*rank, Injection{rank, &plan, index, seed, site, memory_budget},
                             monitor, reporter);
      for (const auto& each : ranks) {
        if (each.get() == rank || plan.node) add_halt(cue, *each);
      }
    }
  }
  for (Halt& halt : limit_halts_) follow_rank({.step = 1}, halt);
  for (Cue& cue : cues_) advance(cue);
}

Conductor::Cue& Conductor::cue_for(const Trigger& trigger) {
  const auto found = std::ranges::find(cues_, trigger, &Cue::trigger);
  if (found != cues_.end()) return *found;
  return cues_.emplace_back(Cue{
      .trigger = trigger, .pattern = trigger.log ? std::make_unique<RE2>(*trigger.log) : nullptr});
}

void Conductor::add_halt(Cue& cue, Rank& rank) {
  const bool gated = cue.trigger.step || cue.trigger.epoch;
  if (gated && std::ranges::find(cue.halts, &rank, &Halt::rank) == cue.halts.end()) {
    cue.halts.push_back({&rank, &place_gate(rank, cue.trigger)});
  }
}

void Conductor::announce(const Cue& cue, int attempt) const {
  if (cue.nodes.size() > 1 || !cue.nodes.contains(node_)) {
    reporter_->tell(CueReached{static_cast<int>(&cue - cues_.data()), node_, attempt});
  }
}

void Conductor::hear(const CueReached& news) {
  Cue& cue = cues_.at(static_cast<size_t>(news.cue));
  int& latest = cue.pattern ? cue.line_seen_in : cue.nodes.at(news.node);
  latest = std::max(latest, news.attempt);
}

void Conductor::see_line(const std::string& line) {
  for (Cue& cue : cues_) {
    const int attempt =
        cue.shots.empty() ? monitor_->attempt() : cue.shots.front().rank().seen().attempt();
    if (cue.pattern && cue.line_seen_in != attempt && cue.trigger.is_for(attempt) &&
        RE2::PartialMatch(line, *cue.pattern)) {
      cue.line_seen_in = attempt;
      announce(cue, attempt);
    }
  }
}

void Conductor::advance() {
  for (Halt& halt : limit_halts_) {
    follow_rank({.step = 1, .attempt = std::nullopt}, halt);
    if (halt.gate->state != GateState::reached || !halt.rank->has(Role::trainer)) continue;
    halt.rank->apply_limits_after_first_step();
    halt.gate->release(GateState::open);
  }
  for (Cue& cue : cues_) advance(cue);
}

bool Conductor::follow_rank(const Trigger& trigger, Halt& halt) {
  const RankMonitor& seen = halt.rank->seen();
  probe::Gate& gate = *halt.gate;
  if (!trigger.is_for(seen.attempt())) {
    if (gate.state != GateState::open) gate.release(GateState::open);
    return false;
  }
  const bool anew = std::exchange(halt.armed_for, seen.attempt()) != seen.attempt();
  if (anew) gate.state = GateState::armed;
  // A rank that only prints its progress meets no gate, so nobody waits at this one.
  if (seen.progress_is_printed() && gate.state == GateState::armed &&
      trigger.phase == Phase::none && seen.progress().step >= trigger.step.value_or(0) &&
      seen.progress().epoch >= trigger.epoch.value_or(0)) {
    gate.state = GateState::reached;
  }
  return anew;
}

bool Conductor::all_arrived(Cue& cue) {
  const auto waits = [](const Halt& halt) { return halt.gate->state == GateState::reached; };
  const auto to_come = [](const Halt& halt) {
    return halt.gate->state == GateState::armed &&
           (!halt.rank->started() || halt.rank->has(Role::trainer));
  };
  if (std::ranges::none_of(cue.halts, waits)) return false;
  cue.first_arrival = cue.first_arrival.value_or(monotonic_now());
  if (monotonic_now() > *cue.first_arrival + kLongestGathering) return true;
  if (std::ranges::any_of(cue.halts, to_come)) return false;
  const int attempt = cue.halts.front().armed_for;
  if (std::exchange(cue.nodes.at(node_), attempt) != attempt) announce(cue, attempt);
  return std::ranges::all_of(cue.nodes, [&](const auto& node) { return node.second >= attempt; });
}

void Conductor::advance(Cue& cue) {
  for (Halt& halt : cue.halts) {
    if (follow_rank(cue.trigger, halt)) cue.first_arrival.reset();
  }
  std::vector<Halt> waiting;
  if (all_arrived(cue)) {
    std::ranges::copy_if(cue.halts, std::back_inserter(waiting),
                         [](const Halt& halt) { return halt.gate->state == GateState::reached; });
  }
  // What a rank reported on its way to the gate, such as a new loader process, must be known.
  if (!waiting.empty()) monitor_->observe();

  bool pending = false;
  for (Shot& shot : cue.shots) {
    const auto halt = std::ranges::find(cue.halts, &shot.rank(), &Halt::rank);
    if (halt != cue.halts.end() && halt->gate->state == GateState::expired) {
      shot.fail("it was not in place when its target had waited as long as it may");
    }
    const bool waits = std::ranges::find(waiting, &shot.rank(), &Halt::rank) != waiting.end();
    pending = advance(cue, shot, waits) || pending;
  }
  if (pending) return;
  for (const Halt& halt : waiting) halt.gate->release(GateState::open);
}

bool Conductor::advance(const Cue& cue, Shot& shot, bool target_waits) {
  const int attempt = shot.rank().seen().attempt();
  if (shot.injected()) {
    shot.follow();
    if (cue.trigger.attempt || shot.attempt() == attempt) return shot.pending();
  }
  const bool time_is_up = cue.trigger.time && reporter_->since_launch() >= *cue.trigger.time;
  if (!cue.trigger.is_for(attempt) ||
      (!target_waits && !time_is_up && cue.line_seen_in != attempt && !cue.trigger.from_start())) {
    return false;
  }
  if (!shot.has_target()) {
    if (!target_waits || !shot.rank().has(Role::trainer)) return false;
    // A loader process that has just been started needs a moment to say what it is.
    if (monotonic_now() < cue.first_arrival.value_or(Duration{}) + kLongestGathering * 2) {
      return true;
    }
  }
  shot.inject();
  return shot.pending();
}

void Conductor::conclude() {
  for (Cue& cue : cues_) {
    for (Shot& shot : cue.shots) shot.conclude();
  }
}

}  // namespace stressrig
