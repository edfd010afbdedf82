#include "harness/commands/evaluate/score/thresholds.h"

#include <fmt/format.h>

#include <cmath>

namespace stressrig {

std::string percent_text(double share) {
  return fmt::format("{:g}%", std::floor((share * 1000) + 1e-6) / 10);
}

std::vector<ThresholdCheck> check_thresholds(const Score& score, const Thresholds& thresholds) {
  const DetectorMetrics real = score.figures(Group::real);
  const DetectorMetrics emulated = score.figures(Group::emulated);
  std::vector<ThresholdCheck> checks;
  const auto check = [&](const char* figure, const std::string& wanted,
                         const std::optional<std::string>& actual, bool ok) {
    checks.push_back({score.name, figure, wanted, actual.value_or("no run provides this figure"),
                      !actual ? Verdict::inconclusive
                      : ok    ? Verdict::pass
                              : Verdict::fail});
  };
  const auto at_least = [&](const char* figure, std::optional<double> wanted,
                            std::optional<double> DetectorMetrics::* member) {
    if (!wanted) return;
    const double worst = std::min((real.*member).value_or(1), (emulated.*member).value_or(1));
    check(figure, "at least " + percent_text(*wanted),
          real.*member || emulated.*member ? std::optional(percent_text(worst)) : std::nullopt,
          worst >= *wanted);
  };
  at_least("precision", thresholds.precision, &DetectorMetrics::precision);
  at_least("recall", thresholds.recall, &DetectorMetrics::recall);
  at_least("right_rank", thresholds.right_rank, &DetectorMetrics::right_rank);
  if (const auto most = thresholds.false_alarms) {
    check(
        "false_alarms", fmt::format("at most {}", *most),
        score.healthy_runs() > 0 ? std::optional(std::to_string(real.false_alarms)) : std::nullopt,
        real.false_alarms <= *most);
  }
  if (const auto most = thresholds.latency) {
    const auto worst = std::max(real.max_latency, emulated.max_latency);
    check("max_latency", "at most " + exact_text(*most),
          worst ? std::optional(rounded_text(*worst)) : std::nullopt, worst <= most);
  }
  if (!checks.empty() && !score.breakdowns.empty()) {
    check("breakdowns", "none", std::to_string(score.breakdowns.size()), false);
  }
  return checks;
}

}  // namespace stressrig
