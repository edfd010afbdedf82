// A live node's kernel acknowledges TCP data even for a stopped process, and resets the connection
// of a dead one. So unacknowledged data means a dead link or a dead node. If the node's monitor
// still reports, it is the link.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// Three retransmissions in a row, which random packet loss seldom causes.
constexpr Duration kStuckTimeout = 1500ms;
/// The peer must have reported at least this long after the connection got stuck, because that time
/// is accurate only to one sampling interval.
constexpr Duration kMinSurvival = 1s;

class LinkDetector {
 public:
  void operator()(const DetectorContext& context) {
    const auto* link = context.event<LinkUse>();
    const JobView& job = context.job();
    const std::string* peer =
        link != nullptr && link->stuck >= kStuckTimeout ? job.nodes().name_at(link->peer) : nullptr;
    if (peer == nullptr ||
        job.nodes().all().at(*peer).heard_at < context.time() - link->stuck + kMinSurvival) {
      return;
    }
    const int64_t step = job.common_step();
    if (step != step_) *this = {};
    step_ = step;
    if (!pairs_.insert(std::minmax(context.node(), *peer)).second) return;
    if (pairs_.size() == 1) {
      raised_at_ = context.time();
      first_ = fmt::format(
          "TCP data from {} to {} has not been acknowledged for {}, though both nodes are up",
          context.node(), *peer, rounded_text(link->stuck));
    }
    context.withdraw([&](const Finding& old) {
      return old.kind == FindingKind::dead_link && old.time == raised_at_;
    });
    const auto common = common_node();
    Finding& finding = context.raise(
        Cause::network,
        printable(first_ + (common ? fmt::format("; {} has lost its links to {} nodes", *common,
                                                 pairs_.size())
                                   : "")));
    finding.time = raised_at_;
    finding.step = step;
    finding.node = common;
  }

 private:
  /// The node that all dead links share, if there are several. With a single link, either end may
  /// be at fault.
  std::optional<std::string> common_node() const {
    for (const std::string& node : {pairs_.begin()->first, pairs_.begin()->second}) {
      const auto has_it = [&](const auto& pair) {
        return pair.first == node || pair.second == node;
      };
      if (pairs_.size() > 1 && std::ranges::all_of(pairs_, has_it)) return node;
    }
    return std::nullopt;
  }

  /// The members below describe the standstill at this step.
  int64_t step_ = -1;
  std::set<std::pair<std::string, std::string>> pairs_;
  Duration raised_at_{};
  std::string first_;
};

}  // namespace

DetectorSpec link_detector() {
  return {.name = "link",
          .summary = "A link that delivers no data between two nodes that are both up.",
          .causes = {Cause::network},
          .detector = LinkDetector(),
          .whole_job = true,
          .kind = FindingKind::dead_link};
}

}  // namespace stressrig
