#include <fmt/format.h>

#include <algorithm>

#include "harness/commands/cli/output.h"
#include "harness/commands/cli/run_settings.h"
#include "harness/commands/cli/selection.h"
#include "harness/commands/evaluate/explore/explorer.h"
#include "harness/report/summary.h"
#include "injectors/catalogue.h"

namespace stressrig {
namespace {

constexpr int64_t kUsualCount = 20;

ExploreSettings settings_of(const ExploreFlags& flags) {
  ExploreSettings settings{.seed = static_cast<uint64_t>(flags.seed),
                           .count = flags.count,
                           .max_faults = flags.faults,
                           .kinds = flags.kinds,
                           .shrink_runs = flags.shrink_runs};
  if (flags.budget) settings.budget = duration_of_flag("--budget", *flags.budget);
  if (!flags.budget && !flags.count) settings.count = kUsualCount;
  if (const auto& path = flags.path) {
    settings.path = path->starts_with("${") ? *path : fs::absolute(*path).string();
  }
  std::vector<std::string> known;
  for (const FaultKind& kind : fault_kinds()) known.push_back(kind.name);
  for (const std::string& kind : flags.kinds) {
    if (std::ranges::count(known, kind) == 0) {
      throw InputError("--kind: unknown fault '{}'; {}", printable(kind, 40), suggest(kind, known));
    }
  }
  return settings;
}

std::string failure_text(const Failure& failure) {
  return fmt::format("      {}: wanted {}, got {}\n      {} after {} runs: {}\n",
                     failure.check.expect, printable(failure.check.wanted),
                     printable(failure.check.actual),
                     failure.minimal ? "smallest" : "smallest so far", failure.shrink_runs,
                     printable(failure.scenario));
}

}  // namespace

int explore_command(const Selection& selection, const ExploreFlags& explore,
                    const RunFlags& flags) {
  const std::vector<Plan> plans = plans_of(selection);
  const ExploreSettings settings = settings_of(explore);
  const Terminal report(flags.json ? STDERR_FILENO : STDOUT_FILENO);
  Interruption interruption;
  Explorer explorer(settings, run_settings_of(flags), interruption);
  explorer.on_run = [&](const RunResult& result) { report.write(drawn_run_line(result, report)); };
  explorer.on_failure = [&](const Failure& failure) { report.write(failure_text(failure)); };

  const bool sound =
      std::ranges::all_of(plans, [&](const Plan& plan) { return explorer.add_base(plan); });
  if (sound) {
    explorer.explore();
    report.write(fmt::format("\nOf {} drawn runs that could be judged, {} broke an expectation.\n",
                             explorer.judged(), explorer.failures().size()));
  } else {
    const RunResult& base = explorer.results().back();
    report.write(fmt::format("\nThe scenario does not pass as it is, so no faults were added: {}\n",
                             printable(base.reason.value_or(""))));
  }
  if (flags.json) {
    print_json({{"runs", encode(explorer.results())}, {"failures", encode(explorer.failures())}});
  }
  if (const auto signal = interruption.signal()) return 128 + signal->number;
  if (std::ranges::count(explorer.results(), Verdict::fail, &RunResult::verdict) > 0) {
    return kExitFail;
  }
  return explorer.judged() > 0 ? kExitPass : kExitInconclusive;
}

}  // namespace stressrig
