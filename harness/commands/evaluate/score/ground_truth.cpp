#include "harness/commands/evaluate/score/ground_truth.h"

#include <algorithm>

#include "core/yaml/values.h"
#include "core/yaml/yaml.h"
#include "injectors/answer_key.h"

namespace stressrig {
namespace {

// The plan is read as raw YAML. Loading it as a scenario would need the job's folder and
// environment variables.

std::optional<Culprit> expected_culprit(const Node& plan) {
  const Node* expect = plan.find("expect");
  const Node* diagnosis = expect != nullptr ? expect->find("diagnosis") : nullptr;
  if (diagnosis == nullptr) return std::nullopt;
  Culprit culprit;
  std::vector<std::string> chain = texts_in(*diagnosis, "chain");
  std::vector<std::string> causes = texts_in(*diagnosis, "cause");
  if (causes.empty() && !chain.empty()) causes = {chain.front()};
  for (const auto& word : causes) {
    culprit.causes.push_back(enum_named<Cause>(word).value_or(Cause::undetermined));
  }
  for (const auto& word : chain) {
    culprit.effects.push_back(enum_named<Cause>(word).value_or(Cause::undetermined));
  }
  for (const auto& rank : texts_in(*diagnosis, "rank")) {
    culprit.ranks.push_back(static_cast<int>(parse_integer(rank)));
  }
  return culprit.causes.empty() ? std::nullopt : std::optional(culprit);
}

bool expects_nothing_found(const Node& plan) {
  const Node* expect = plan.find("expect");
  return expect != nullptr && text_in(*expect, "diagnosis") == "none";
}

DetectionSetup setting_of(const Node& plan, const RunResult& result) {
  const Node* observe = plan.find("observe");
  return {static_cast<int>(result.ranks.size()),
          observe != nullptr && text_in(*observe, "gradients") == "true",
          observe != nullptr && integer_in(*observe, "digest_every").value_or(0) > 0};
}

/// Keyed by the fault's index in the plan. Holds the first firing on each rank.
std::map<int, std::vector<FaultRecord>> fired_faults(const StoredRun& run) {
  std::map<int, std::vector<FaultRecord>> fired;
  run.read_faults([&](const FaultEntry& entry) {
    const auto* record = std::get_if<FaultRecord>(&entry.record);
    if (record == nullptr || record->state != FaultState::fired) return;
    auto& records = fired[record->index];
    if (std::ranges::count(records, record->rank, &FaultRecord::rank) == 0) {
      records.push_back(*record);
    }
  });
  return fired;
}

/// The fault as it fired, which may be on fewer ranks than were planned.
PlannedFault as_fired(const Node& fault, const std::vector<FaultRecord>& records,
                      const FaultRecord& first) {
  PlannedFault fired{.kind = first.kind, .process = first.process, .node = first.node};
  for (const Node& key : fault.children) fired.params[key.key] = key.text;
  for (const FaultRecord& record : records) fired.ranks.push_back(record.rank);
  return fired;
}

GroundTruth read_ground_truth(const StoredRun& run, const RunResult& result, const Node& plan) {
  GroundTruth truth;
  if (expects_nothing_found(plan)) return truth;
  if (std::ranges::any_of(result.faults, &FaultResult::emulated) ||
      std::ranges::any_of(result.limits, &LimitRecord::emulated)) {
    truth.group = Group::emulated;
  }
  const DetectionSetup setting = setting_of(plan, result);
  const auto expected = expected_culprit(plan);
  for (const auto& [index, records] : fired_faults(run)) {
    const FaultRecord& first = *std::ranges::min_element(records, {}, &FaultRecord::time);
    const Node& fault = plan.at("faults").children.at(static_cast<size_t>(index));
    const AnswerKey key = answer_key_for(as_fired(fault, records, first), setting);
    Culprit culprit{key.causes, key.effects, key.ranks, first.time, first.step};
    if (key.blind_spot) truth.group = Group::unobservable;
    if (culprit.causes.empty() && expected) culprit.causes = expected->causes;
    if (!culprit.causes.empty()) truth.culprits.push_back(culprit);
  }
  std::ranges::stable_sort(truth.culprits, {}, &Culprit::onset);
  if (truth.culprits.empty() && expected) truth.culprits = {*expected};
  if (truth.culprits.empty() && (!result.faults.empty() || result.outcome != Outcome::completed)) {
    truth.unknown = "neither a fault nor expect.diagnosis says what the right answer is";
  }
  return truth;
}

}  // namespace

GroundTruth ground_truth_of(const StoredRun& run, const RunResult& result) {
  if (!result.verdict) return {.unknown = "it was only watched, so its true cause is not known"};
  if (result.verdict != Verdict::pass && result.verdict != Verdict::fail) {
    return {.unknown =
                fmt::format("it was {}: {}", name_of(*result.verdict), result.reason.value_or(""))};
  }
  try {
    return read_ground_truth(run, result, read_yaml_file(run.plan_file()));
  } catch (const std::out_of_range&) {
    throw InputError("{} does not match the run's faults", printable(run.plan_file().string()));
  }
}

}  // namespace stressrig
