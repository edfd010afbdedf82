#include "harness/commands/watch/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

bool is_silent(const Finding& finding) {
  constexpr std::array kCauses{Cause::straggler, Cause::numeric, Cause::silent_corruption,
                               Cause::collective_mismatch};
  return is_standstill(finding.kind) || finding.kind == FindingKind::slow_storage ||
         (!finding.explains_exit && std::ranges::count(kCauses, finding.cause) > 0);
}

}  // namespace

std::vector<std::string> Warnings::follow(const Observation& observation,
                                          const Analysis& analysis) {
  if (!std::holds_alternative<Sample>(observation.event) &&
      !std::holds_alternative<Activity>(observation.event)) {
    return {};
  }
  std::vector<std::string> lines;
  const auto warn = [&](const Finding& finding) {
    if (!warned_.emplace(finding.rank, finding.cause).second) return;
    lines.push_back(fmt::format("stressrig: {} {} on {}: {}\n",
                                terminal_->paint(Style::doubtful, "warning:"),
                                name_of(finding.cause), name_subject(finding), finding.evidence));
  };
  for (const Finding& finding : analysis.findings()) {
    const bool may_pass =
        finding.cause == Cause::straggler && observation.time < finding.time + kMinStraggling;
    if ((finding.forecast || is_silent(finding)) && !may_pass) warn(finding);
  }
  // Without steps a detector gives only a notice, but a warning still lets the user act in time.
  for (const Finding& notice : analysis.notices()) {
    if (notice.forecast && notice.forecast->time) warn(notice);
  }
  return lines;
}

}  // namespace stressrig
