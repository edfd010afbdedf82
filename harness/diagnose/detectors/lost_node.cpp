#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

void detect_lost_node(const DetectorContext& context) {
  const auto* silence = context.event<NodeSilent>();
  if (silence == nullptr) return;
  std::optional<int64_t> step;
  for (const auto& [number, rank] : context.job().ranks()) {
    if (rank.node == context.node()) step = std::min(step.value_or(INT64_MAX), rank.progress.step);
  }
  const std::string evidence =
      fmt::format("the node has sent nothing for {}, not even a heartbeat from its monitor",
                  rounded_text(silence->length));
  Finding& finding = context.job().has_work_on(context.node())
                         ? context.raise(Cause::node_lost, evidence)
                         : context.notice(Cause::node_lost, evidence + ", but its ranks had ended");
  finding.node = context.node();
  finding.step = step.value_or(0);
}

}  // namespace

DetectorSpec node_detector() {
  return {.name = "node",
          .summary = "A node that stops reporting while its ranks are running.",
          .causes = {Cause::node_lost},
          .detector = detect_lost_node,
          .whole_job = true,
          .kind = FindingKind::silent_node};
}

}  // namespace stressrig
