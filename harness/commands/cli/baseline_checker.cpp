#include "harness/commands/cli/baseline_checker.h"

#include <algorithm>

#include "harness/commands/cli/run_settings.h"
#include "harness/commands/evaluate/baseline/store.h"
#include "harness/commands/run/judge/judge.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

Baseline as_baseline(const RunResult& result) {
  return baseline_of(StoredRun(result.dir.value_or("")), result);
}

}  // namespace

BaselineChecker::BaselineChecker(const fs::path& folder, bool updating, Tolerance tolerance,
                                 const std::vector<Plan>& plans)
    : folder_(folder), tolerance_(tolerance) {
  if (std::error_code ignored; !updating && !fs::is_directory(folder, ignored)) {
    throw InputError("--baseline {}: no such folder; --update-baseline creates it",
                     printable(folder.string()));
  }
  if (updating) writable_folder(folder, "--baseline");
  for (const Plan& plan : plans) {
    const fs::path file = baseline_file(folder, plan.name, plan.variant);
    if (!stored_.emplace(file, read_baseline(file)).second) {
      throw InputError("two scenarios are called {}, and would share a baseline; give one a 'name'",
                       title_of(plan.name, plan.variant));
    }
  }
}

void BaselineChecker::check(RunResult& result) const {
  if (!result.judged()) return;
  const fs::path file = baseline_file(folder_, result.scenario, result.variant);
  const std::optional<Baseline>& stored = stored_.at(file);
  if (!stored) {
    return leave_undecided(
        result,
        fmt::format("there is no baseline {}; --update-baseline creates it", file.string()));
  }
  std::vector<Change> changes = changes_between(*stored, as_baseline(result), tolerance_);
  // A changed verdict is dropped, because the broken expectation is already a failed check.
  std::erase_if(changes,
                [](const Change& change) { return !change.fails() || change.key == "verdict"; });
  if (changes.empty()) add_check(result, {"baseline", "no worse", "no worse", true});
  for (const Change& change : changes) {
    add_check(result, {"baseline." + change.key, change.before, change.after, false});
  }
}

std::string BaselineChecker::update(std::span<const RunResult> repeats) {
  const RunResult& first = repeats.front();
  const fs::path file = baseline_file(folder_, first.scenario, first.variant);
  const std::string name = printable(file.string());
  if (!std::ranges::all_of(repeats,
                           [](const RunResult& run) { return run.verdict == Verdict::pass; })) {
    return fmt::format("{} is left as it is: only a run that passes becomes a baseline.", name);
  }
  if (std::ranges::count(repeats, first.fingerprint, &RunResult::fingerprint) !=
      std::ssize(repeats)) {
    met_a_flake_ = true;
    return fmt::format("{} is left as it is: the repeats have different fingerprints.", name);
  }
  Baseline fresh = as_baseline(first);
  for (const RunResult& repeat : repeats.subspan(1)) widen(fresh, as_baseline(repeat));
  const std::optional<Baseline>& stored = stored_.at(file);
  std::string text = name + (stored ? " is updated." : " is new.");
  if (stored) {
    const std::vector<Change> changes = changes_between(*stored, fresh, tolerance_);
    if (changes.empty()) return name + " still holds.";
    for (const Change& change : changes) text += " " + change.sentence;
  }
  write_baseline(file, fresh);
  return text;
}

}  // namespace stressrig
