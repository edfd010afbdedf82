#include "harness/judge/judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/judge/expectations.h"
#include "harness/judge/fingerprint.h"

namespace stressrig {
namespace {

template <class Record>
std::vector<Record> records_in(const History& history) {
  std::vector<Record> records;
  for (const FaultEntry& entry : history.fault_journal) {
    if (const auto* record = std::get_if<Record>(&entry.record)) records.push_back(*record);
  }
  return records;
}

std::vector<FaultResult> fault_results(const Plan& plan, const History& history) {
  const auto records = records_in<FaultRecord>(history);
  std::vector<FaultResult> results;
  for (int index = 0; const PlannedFault& fault : plan.faults) {
    for (const int rank : fault.ranks) {
      FaultResult& result =
          results.emplace_back(FaultResult{fault.kind, rank, fault.process, fault.at.describe()});
      for (const FaultRecord& record : records) {
        if (record.index != index || record.rank != rank) continue;
        result.fired = record.state == FaultState::fired;
        result.step = record.step;
        result.onset = record.time;
        result.mechanism = record.mechanism;
        result.emulated = record.emulated;
        result.evidence = record.evidence;
      }
    }
    ++index;
  }
  return results;
}

std::vector<RankResult> rank_results(const JobView& view) {
  std::vector<RankResult> results;
  for (const auto& [number, rank] : view.ranks()) {
    RankResult& result = results.emplace_back(
        RankResult{number, rank.node, rank.progress.step, rank.progress.epoch});
    if (const Ending* ending = rank.trainer_ending()) {
      result.status = ending->exit.status;
      result.ended_by_harness = ending->exit.ended_by_harness;
    }
    for (const Sighting& sighting : rank.symptoms) result.symptoms.push_back(sighting.symptom);
  }
  return results;
}

Outcome outcome_of(const Plan& plan, const History& history, const std::vector<RankResult>& ranks) {
  if (std::ranges::count_if(ranks, [](const RankResult& rank) { return rank.status.code == 0; }) ==
      plan.ranks) {
    return Outcome::completed;
  }
  return history.timed_out && std::ranges::any_of(ranks, &RankResult::ended_by_harness)
             ? Outcome::hung
             : Outcome::failed;
}

/// What was planned and did not happen, so that the run shows nothing about it.
std::optional<std::string> shortfall(const Plan& plan, const RunResult& result) {
  const auto steps_of = [&](int rank) {
    const auto found = std::ranges::find(result.ranks, rank, &RankResult::rank);
    return found == result.ranks.end() ? 0 : found->steps;
  };
  for (const FaultResult& fault : result.faults) {
    if (fault.fired) continue;
    const std::string name = fmt::format("{} on rank {} {}", fault.kind, fault.rank, fault.trigger);
    return fault.step ? fmt::format("{} was in place and never took effect", name)
                      : fmt::format("{} never landed: the rank ended after {} steps", name,
                                    steps_of(fault.rank));
  }
  for (const Limit& limit : plan.limits) {
    for (const int rank : limit.ranks) {
      const auto is_it = [&](const LimitRecord& record) {
        return record.resource == limit.resource && record.rank == rank;
      };
      if (std::ranges::none_of(result.limits, is_it)) {
        return fmt::format(
            "the limit on {} of rank {} was never set: the rank did not finish its first step",
            name_of(limit.resource), rank);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void add_check(RunResult& result, Check check) {
  if (!check.ok && result.verdict == Verdict::pass) {
    result.verdict = Verdict::fail;
    result.reason = fmt::format("{}: wanted {}, got {}", check.expect, check.wanted, check.actual);
  }
  result.checks.push_back(std::move(check));
}

RunResult judge(const Plan& plan, const History& history) {
  const JobView& view = history.analysis.view();
  RunResult result{.scenario = plan.name,
                   .variant = plan.variant,
                   .seed = plan.seed,
                   .verdict = history.skipped ? Verdict::skipped : Verdict::inconclusive,
                   .reason = history.skipped ? history.skipped : history.broken_off,
                   .device = view.note("device"),
                   .backend = view.note("backend"),
                   .duration = history.duration,
                   .limits = records_in<LimitRecord>(history),
                   .faults = fault_results(plan, history),
                   .ranks = rank_results(view),
                   .findings = history.analysis.findings(),
                   .notices = history.analysis.notices(),
                   .diagnosis = diagnose(history.analysis)};
  if (auto& diagnosis = result.diagnosis; diagnosis && diagnosis->found_at) {
    diagnosis->latency = latency_of(*diagnosis->found_at, diagnosis->rank, result.faults);
  }
  if (!result.reason) result.outcome = outcome_of(plan, history, result.ranks);
  if (!result.ranks.empty()) {
    result.attempts.push_back(
        {result.outcome, std::ranges::max(result.ranks, {}, &RankResult::steps).steps});
  }
  if (result.reason) return result;

  result.fingerprint_text = fingerprint_text(result);
  result.fingerprint = fingerprint_of(*result.fingerprint_text);
  result.reason = shortfall(plan, result);
  if (result.reason) return result;

  result.verdict = Verdict::pass;
  for (Check& check : check_expectations(plan, result)) add_check(result, std::move(check));
  return result;
}

}  // namespace stressrig
