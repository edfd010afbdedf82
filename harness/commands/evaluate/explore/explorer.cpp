#include "harness/commands/evaluate/explore/explorer.h"

#include <algorithm>

#include "core/host/owned_folder.h"
#include "core/secrets/scenario_secrets.h"
#include "core/yaml/yaml.h"
#include "harness/commands/evaluate/explore/shrink.h"

namespace stressrig {
namespace {

constexpr const char* kSmallestFile = "smallest.yaml";

/// Removes the faults that never fired, for example because an earlier fault ended the job. Returns
/// false if all faults fired or none did, since there is then nothing new to run.
bool drop_unfired(Node& scenario, const Plan& plan, const RunResult& result) {
  std::vector<Node>& faults = scenario.at("faults").children;
  std::vector<Node> fired;
  auto on_rank = result.faults.begin();
  for (size_t i = 0; i < plan.faults.size(); ++i) {
    const auto end = on_rank + std::ssize(plan.faults[i].ranks);
    if (std::all_of(on_rank, end, std::mem_fn(&FaultResult::fired))) fired.push_back(faults[i]);
    on_rank = end;
  }
  if (fired.empty() || fired.size() == faults.size()) return false;
  faults = std::move(fired);
  return true;
}

}  // namespace

bool Explorer::out_of_time() const {
  return interruption_->signal() ||
         (settings_.budget && monotonic_now() > began_ + *settings_.budget);
}

Run Explorer::run(const Plan& plan) {
  Run done = run_plan(plan, run_settings_, *interruption_);
  results_.push_back(done.result);
  on_run(done.result);
  return done;
}

bool Explorer::add_base(const Plan& plan) {
  const Run done = run(plan);
  if (done.result.verdict != Verdict::pass) return false;
  const BaseScenario& base = bases_.emplace_back(plan, done, settings_.path);
  for (const std::string& kind : settings_.kinds) {
    if (std::ranges::count(base.kinds(), kind) > 0) continue;
    throw InputError(
        "--kind {}: this fault does not apply to the job or cannot be observed; choose {}", kind,
        join_or(base.kinds()));
  }
  if (base.kinds().empty()) throw InputError("no kind of fault can be added to this job");
  return true;
}

/// Draws kinds without replacement, so that every kind is used before any is repeated.
std::vector<std::string> Explorer::next_kinds(const BaseScenario& base,
                                              std::vector<std::string>& deck, Rng& rng) const {
  std::vector<std::string> kinds;
  for (int64_t count = rng.between(1, settings_.max_faults); count > 0; --count) {
    if (deck.empty()) deck = settings_.kinds.empty() ? base.kinds() : settings_.kinds;
    const auto card = deck.begin() + rng.between(0, std::ssize(deck) - 1);
    kinds.push_back(*card);
    deck.erase(card);
  }
  return kinds;
}

void Explorer::explore() {
  Rng rng(settings_.seed);
  std::vector<std::vector<std::string>> decks(bases_.size());
  for (int64_t i = 0; i < settings_.count.value_or(INT64_MAX) && !out_of_time(); ++i) {
    const size_t which = static_cast<size_t>(i) % bases_.size();
    const BaseScenario& base = bases_[which];
    try_scenario(base, base.draw(next_kinds(base, decks[which], rng), rng));
  }
}

void Explorer::try_scenario(const BaseScenario& base, Node scenario) {
  const auto plan = base.plan_of(scenario);
  if (!plan) return;
  const RunResult result = run(*plan).result;
  if (result.verdict == Verdict::pass || result.verdict == Verdict::fail) ++judged_;
  if (result.verdict == Verdict::fail) {
    on_failure(failures_.emplace_back(shrink_failure(base, *plan, result)));
  } else if (result.verdict == Verdict::inconclusive && !out_of_time() &&
             drop_unfired(scenario, *plan, result)) {
    try_scenario(base, std::move(scenario));
  }
}

Failure Explorer::shrink_failure(const BaseScenario& base, const Plan& plan,
                                 const RunResult& result) {
  Failure failure{.dir = result.dir, .check = *std::ranges::find(result.checks, false, &Check::ok)};
  // Shrink runs are not random draws. They go to a scratch folder, so that `score` does not count
  // them.
  const OwnedFolder scratch(run_settings_.work_parent);
  RunSettings quiet = run_settings_;
  quiet.out = scratch.path();
  Plan smallest = plan;
  std::set<std::string> tried{plan.yaml};
  const auto same_failure = [&](const Check& check) {
    return !check.ok && check.expect == failure.check.expect &&
           check.actual == failure.check.actual;
  };
  shrink(parse_yaml(briefest_yaml(plan.yaml), kSmallestFile), base.tests_diagnosis(),
         [&](const Node& scenario) {
           const auto smaller = base.plan_of(scenario);
           // Removing a key restores its default, which can make the job larger.
           if (!smaller || smaller->ranks > smallest.ranks ||
               smaller->workload.steps > smallest.workload.steps || tried.contains(smaller->yaml)) {
             return false;
           }
           failure.minimal = failure.shrink_runs < settings_.shrink_runs && !out_of_time();
           if (!failure.minimal) return false;
           ++failure.shrink_runs;
           tried.insert(smaller->yaml);
           if (std::ranges::none_of(run_plan(*smaller, quiet, *interruption_).result.checks,
                                    same_failure)) {
             return false;
           }
           smallest = *smaller;
           return true;
         });
  failure.scenario = fs::path(result.dir.value_or(".")) / kSmallestFile;
  replace_file(failure.scenario, without_secrets(briefest_yaml(smallest.yaml)));
  return failure;
}

}  // namespace stressrig
