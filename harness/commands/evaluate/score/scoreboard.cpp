#include "harness/commands/evaluate/score/scoreboard.h"

#include <algorithm>

#include "core/statistics.h"

namespace stressrig {
namespace {

template <class T>
bool holds(const std::vector<T>& all, const T& one) {
  return std::ranges::find(all, one) != all.end();
}

bool follows(const Finding& finding, const Culprit& culprit) {
  return finding.time >= culprit.onset.value_or(Duration{});
}

bool names_rank(const Finding& finding, const Culprit& culprit) {
  return culprit.ranks.empty() || (finding.rank && holds(culprit.ranks, *finding.rank));
}

/// The culprit whose cause the finding names, or null. If several faults have that cause, the one
/// on the finding's rank is preferred.
const Culprit* culprit_named(const Finding& finding, const GroundTruth& truth) {
  const Culprit* named = nullptr;
  for (const Culprit& culprit : truth.culprits) {
    if (!follows(finding, culprit) || !holds(culprit.causes, finding.cause)) continue;
    if (names_rank(finding, culprit)) return &culprit;
    if (named == nullptr) named = &culprit;
  }
  return named;
}

void measure(Case& result, const Finding* answer, const Culprit& culprit) {
  result.truth = result.right_cause ? result.answer : culprit.causes.front();
  result.true_ranks = culprit.ranks;
  if (answer == nullptr) return;
  result.early = !follows(*answer, culprit);
  result.right_rank = !result.early && names_rank(*answer, culprit);
  if (culprit.onset && (result.right_cause || (result.right_rank && !culprit.ranks.empty()))) {
    result.latency = answer->time - *culprit.onset;
    result.latency_steps = std::max<int64_t>(answer->step - culprit.step, 0);
  }
}

std::optional<double> share(int64_t part, int64_t whole) {
  return whole == 0 ? std::nullopt
                    : std::optional(static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace

Case judge_case(const GroundTruth& truth, std::vector<Finding> findings, bool one_answer) {
  std::ranges::stable_sort(findings, {}, &Finding::time);
  Case result{.group = truth.group};
  const Finding* answer = nullptr;
  const Culprit* culprit = nullptr;
  for (const Finding& finding : findings) {
    const auto is_effect = [&](const Culprit& each) {
      return follows(finding, each) && holds(each.effects, finding.cause);
    };
    if (const Culprit* named = culprit_named(finding, truth)) {
      if (culprit == nullptr) std::tie(answer, culprit) = std::pair(&finding, named);
    } else if (one_answer || std::ranges::none_of(truth.culprits, is_effect)) {
      if (answer == nullptr) answer = &finding;
      // An `undetermined` finding is not counted as wrong, except on a healthy run.
      const bool abstains = finding.cause == Cause::undetermined && !truth.culprits.empty();
      if (!abstains && !holds(result.wrong_causes, finding.cause)) {
        result.wrong_causes.push_back(finding.cause);
      }
    }
  }
  result.right_cause = culprit != nullptr;
  if (answer != nullptr) {
    result.answer = answer->cause;
    result.answer_rank = answer->rank;
  }
  if (!truth.culprits.empty()) {
    measure(result, answer, culprit != nullptr ? *culprit : truth.culprits.front());
  }
  return result;
}

DetectorMetrics Score::figures(Group group, std::optional<Cause> cause) const {
  DetectorMetrics figures;
  int64_t found = 0;
  int64_t wrong = 0;
  int64_t both = 0;
  int64_t ranked = 0;
  int64_t right_rank = 0;
  std::vector<Duration> latencies;
  for (const Case& each : cases) {
    if (each.group != group) continue;
    const int64_t wrong_here =
        cause ? std::ranges::count(each.wrong_causes, *cause) : std::ssize(each.wrong_causes);
    wrong += wrong_here;
    if (!each.truth) figures.false_alarms += std::min<int64_t>(wrong_here, 1);
    if (!each.truth || !in_scope(each) || (cause && each.truth != cause)) continue;
    ++figures.runs;
    found += static_cast<int64_t>(each.right_cause);
    both += static_cast<int64_t>(each.right());
    ranked += static_cast<int64_t>(!each.true_ranks.empty());
    right_rank += static_cast<int64_t>(!each.true_ranks.empty() && each.right_rank);
    if (each.latency) latencies.push_back(*each.latency);
  }
  figures.precision = share(found, found + wrong);
  figures.recall = share(found, figures.runs);
  figures.right_rank = share(right_rank, ranked);
  figures.both = share(both, figures.runs);
  if (latencies.empty()) return figures;
  figures.median_latency = median(latencies);
  figures.max_latency = std::ranges::max(latencies);
  return figures;
}

int64_t Score::healthy_runs() const {
  return std::ranges::count_if(cases, [](const Case& each) { return !each.truth; });
}

std::set<Cause> Score::causes() const {
  std::set<Cause> all;
  for (const Case& each : cases) {
    if (each.group != Group::real) continue;
    if (each.truth && in_scope(each)) all.insert(*each.truth);
    all.insert(each.wrong_causes.begin(), each.wrong_causes.end());
  }
  return all;
}

std::map<std::string, std::map<std::string, int64_t>> Score::confusion() const {
  const auto word = [](std::optional<Cause> cause) { return cause ? name_of(*cause) : "none"; };
  std::map<std::string, std::map<std::string, int64_t>> table;
  for (const Case& each : cases) {
    if (in_scope(each) || each.answer) {
      ++table[word(each.truth)][each.early ? "too_early" : word(each.answer)];
    }
  }
  return table;
}

}  // namespace stressrig
