#include "harness/report/suite.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

Verdict verdict_of(const RunResult& result) {
  return result.verdict.value_or(Verdict::inconclusive);
}

/// Lower is worse.
int severity_order(const RunResult& result) {
  return verdict_of(result) == Verdict::pass ? 4 : static_cast<int>(verdict_of(result));
}

}  // namespace

std::map<Verdict, int> Repeats::verdicts() const {
  std::map<Verdict, int> counts;
  for (const RunResult* run : runs) ++counts[verdict_of(*run)];
  return counts;
}

size_t Repeats::fingerprints() const {
  std::set<std::string> all;
  for (const RunResult* run : runs) {
    if (const auto& fingerprint = run->fingerprint) all.insert(*fingerprint);
  }
  return all.size();
}

const RunResult& Repeats::representative() const {
  return **std::ranges::min_element(runs, {},
                                    [](const RunResult* run) { return severity_order(*run); });
}

int64_t Repeats::started() const {
  return std::ranges::count_if(
      runs, [](const RunResult* run) { return run->verdict && run->verdict != Verdict::skipped; });
}

int64_t Repeats::odd_runs() const {
  std::map<std::pair<Verdict, std::optional<std::string>>, int64_t> ways;
  int64_t most = 0;
  for (const RunResult* run : runs) {
    if (run->verdict && run->verdict != Verdict::skipped) {
      most = std::max(most, ++ways[{verdict_of(*run), run->fingerprint}]);
    }
  }
  return started() - most;
}

std::optional<double> Repeats::flakiness() const {
  if (started() < 2) return std::nullopt;
  return static_cast<double>(odd_runs()) / static_cast<double>(started());
}

std::vector<Repeats> group_repeats(const std::vector<RunResult>& results) {
  std::vector<Repeats> groups;
  std::map<std::string, size_t> places;
  for (const RunResult& result : results) {
    const auto [place, is_new] =
        places.try_emplace(title_of(result.scenario, result.variant), groups.size());
    if (is_new) groups.push_back({place->first});
    groups[place->second].runs.push_back(&result);
  }
  return groups;
}

std::vector<Repeats> worst_first(const std::vector<RunResult>& results) {
  std::vector<Repeats> groups = group_repeats(results);
  std::ranges::stable_sort(groups, {}, [](const Repeats& each) {
    return std::pair(severity_order(each.representative()), each.odd_runs() == 0);
  });
  return groups;
}

std::string flakiness_text(const Repeats& repeats) {
  const auto share = repeats.flakiness();
  return share ? fmt::format("{:.3g}% ({} of {})", *share * 100, repeats.odd_runs(),
                             repeats.started())
               : "";
}

std::string count_verdicts(const std::vector<RunResult>& results) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(results, verdict, verdict_of);
  };
  return fmt::format("{}: {} passed, {} failed, {} inconclusive, {} skipped",
                     counted(std::ssize(results), "run"), count(Verdict::pass),
                     count(Verdict::fail), count(Verdict::inconclusive), count(Verdict::skipped));
}

}  // namespace stressrig
