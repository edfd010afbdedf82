// Detectors of links that still carry data, but lose packets or are slow.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// A healthy network loses an occasional segment, or many in one burst. So a finding needs losses
/// in several of the latest reports.
constexpr size_t kReportsOfLoss = 20;
constexpr int64_t kMinLost = 10;
constexpr std::ptrdiff_t kMinLossyReports = 4;
constexpr double kMinLossShare = 0.01;

class LossDetector {
 public:
  void operator()(const DetectorContext& context) {
    const auto* link = raised_ ? nullptr : context.event<LinkUse>();
    const std::string* peer = link != nullptr ? context.job().nodes().name_at(link->peer) : nullptr;
    if (peer == nullptr || link->segments == 0) return;
    auto& recent = links_[{context.node(), *peer}];
    recent.push_back({link->lost, link->segments});
    if (recent.size() > kReportsOfLoss) recent.pop_front();
    Count all;
    for (const Count& count : recent) all = {all.lost + count.lost, all.sent + count.sent};
    const double share = static_cast<double>(all.lost) / static_cast<double>(all.sent);
    if (all.lost < kMinLost || share < kMinLossShare ||
        std::ranges::count_if(
            recent, [](const Count& count) { return count.lost > 0; }) < kMinLossyReports) {
      return;
    }
    raised_ = true;
    context
        .raise(Cause::network,
               printable(fmt::format("{} retransmitted {} of {} TCP segments to {} ({:.1f}%)",
                                     context.node(), all.lost, all.sent, *peer, share * 100)))
        .step = context.job().common_step();
  }

 private:
  struct Count {
    int64_t lost = 0;
    int64_t sent = 0;
  };

  std::map<std::pair<std::string, std::string>, std::deque<Count>> links_;
  bool raised_ = false;
};

constexpr size_t kRounds = 8;
constexpr int kTimesUsual = 3;
/// Far above any network inside a data centre.
constexpr Duration kSlowRoundTrip = 5ms;
constexpr Duration kMinTime = 1s;

/// Distinguishes a slow network from a straggler. A straggler never waits for the other ranks,
/// whereas on a slow network even the last rank to arrive waits.
class SlowLinkDetector {
 public:
  void operator()(const DetectorContext& context) {
    if (raised_ || !context.job().nodes().several()) return;
    if (const auto* link = context.event<LinkUse>()) see_link(*link, context);
    const StepReports& round = context.job().round();
    if (round.size() < 2 || round.begin()->second.collectives == 0) return;
    Duration least = Duration::max();
    for (const auto& [rank, report] : round) least = std::min(least, report.waiting);
    waits_.push_back(least);
    if (waits_.size() > kRounds) waits_.pop_front();
    if (waits_.size() == kRounds) judge(context);
  }

 private:
  void see_link(const LinkUse& link, const DetectorContext& context) {
    const std::string* peer = context.job().nodes().name_at(link.peer);
    if (peer == nullptr || link.round_trip < kSlowRoundTrip) return;
    slow_link_ = fmt::format("a round trip from {} to {} takes {}", context.node(), *peer,
                             milliseconds(link.round_trip));
    round_trip_ = link.round_trip;
    slow_until_ = context.time() + (link.interval * 2);
  }

  void judge(const DetectorContext& context) {
    const Duration wait = std::ranges::min(waits_);
    const Duration typical = std::ranges::max(waits_);
    usual_ = std::min(usual_.value_or(typical), typical);
    if (context.time() > slow_until_ || wait < round_trip_) {
      slow_since_.reset();
      return;
    }
    slow_since_ = slow_since_.value_or(context.time());
    if (context.time() < *slow_since_ + kMinTime) return;
    const std::string evidence = printable(
        fmt::format("{}, and for {} steps every rank has waited at least {} in collectives",
                    slow_link_, kRounds, milliseconds(wait)));
    if (wait >= *usual_ * kTimesUsual && !is_crowded(context.job().round())) {
      raised_ = true;
      context.raise(std::nullopt, Cause::network,
                    fmt::format("{}, compared with {} before", evidence, milliseconds(*usual_)));
    } else if (round_trip_ >= kSlowRoundTrip * 2 && !is_crowded(context.job().round()) &&
               !std::exchange(noticed_, true)) {
      // Only a notice: the link may always have been this slow, for example between two sites.
      context.notice(std::nullopt, Cause::network, evidence);
    }
  }

  /// A machine that is short of CPUs also delays its packets.
  static bool is_crowded(const StepReports& round) {
    Duration queued{};
    Duration waiting{};
    for (const auto& [rank, report] : round) {
      queued += report.queued;
      waiting += report.waiting;
    }
    return queued * 10 > waiting;
  }

  static std::string milliseconds(Duration time) {
    return fmt::format("{:.0f} ms", seconds_of(time) * 1e3);
  }

  /// For each of the latest steps, the shortest wait of any rank.
  std::deque<Duration> waits_;
  /// The baseline: the lowest value that the maximum of `waits_` has had so far.
  std::optional<Duration> usual_;
  std::string slow_link_;
  Duration round_trip_{};
  Duration slow_until_{};
  std::optional<Duration> slow_since_;
  bool raised_ = false;
  bool noticed_ = false;
};

}  // namespace

DetectorSpec loss_detector() {
  return {.name = "packet_loss",
          .summary = "A link between nodes that keeps losing packets.",
          .causes = {Cause::network},
          .detector = LossDetector(),
          .whole_job = true,
          .kind = FindingKind::lossy_link};
}

DetectorSpec slow_link_detector() {
  return {.name = "slow_link",
          .summary =
              "Collectives that have become slow for all ranks, on a link with long round trips.",
          .causes = {Cause::network},
          .detector = SlowLinkDetector(),
          .whole_job = true,
          .kind = FindingKind::slow_link};
}

}  // namespace stressrig
