#include "harness/commands/watch/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

bool is_silent(const Finding& finding) {
  constexpr std::array kCauses{Cause::straggler, Cause::numeric, Cause::silent_corruption,
                               Cause::collective_mismatch, Cause::gpu_hardware};
  return is_standstill(finding.kind) || finding.kind == FindingKind::slow_storage ||
         (!finding.explains_exit && std::ranges::count(kCauses, finding.cause) > 0);
}

}  // namespace

std::string Warning::key() const {
  return fmt::format("{}-{}-{}{}", is_notice ? "notice" : "warning", name_of(finding.cause),
                     finding.rank.value_or(-1),
                     is_hang() ? fmt::format("-{}-{}", finding.attempt, finding.step) : "");
}

std::vector<Warning> Warnings::follow(const Observation& observation, const Analysis& analysis) {
  if (!std::holds_alternative<Sample>(observation.event) &&
      !std::holds_alternative<Activity>(observation.event)) {
    return {};
  }
  std::vector<Warning> warnings;
  const auto warn = [&](const Finding& finding, bool is_notice) {
    Warning warning{finding, is_notice};
    if (warned_.insert(warning.key()).second) warnings.push_back(std::move(warning));
  };
  for (const Finding& notice : analysis.notices()) {
    // Without steps a detector gives only a notice, but a warning still lets the user act in time.
    if (notice.forecast && notice.forecast->time) warn(notice, false);
  }
  if (!analysis.notices().empty() && analysis.notices().back().lasting) {
    warn(analysis.notices().back(), true);
  }
  for (const Finding& finding : analysis.findings()) {
    const bool may_pass =
        finding.cause == Cause::straggler && observation.time < finding.time + kMinStraggling;
    if ((finding.forecast || is_silent(finding)) && !may_pass) warn(finding, false);
  }
  return warnings;
}

}  // namespace stressrig
