#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

void detect_lost_node(const Moment& moment) {
  const auto* silence = moment.event<NodeSilent>();
  if (silence == nullptr) return;
  std::optional<int64_t> step;
  for (const auto& [number, rank] : moment.job().ranks()) {
    if (rank.node == moment.node()) step = std::min(step.value_or(INT64_MAX), rank.progress.step);
  }
  const std::string evidence = fmt::format(
      "nothing has come from it for {}, not even from its monitor", rounded_text(silence->length));
  Finding& finding = moment.job().has_work_on(moment.node())
                         ? moment.raise(Cause::node_lost, evidence)
                         : moment.notice(Cause::node_lost, evidence + ", but its ranks had ended");
  finding.node = moment.node();
  finding.step = step.value_or(0);
}

}  // namespace

DetectorKind node_detector() {
  return {.name = "node",
          .summary = "A node that falls silent as a whole, while its ranks are running.",
          .causes = {Cause::node_lost},
          .detector = detect_lost_node,
          .whole_job = true,
          .kind = FindingKind::silent_node};
}

}  // namespace stressrig
