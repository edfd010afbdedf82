#include "harness/diagnose/detectors/standstill.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// Chosen so that a hang is detected within 2 s or 10 steps, including the time for every rank to
/// report.
constexpr Duration kMinHangTime = 1300ms;
constexpr int64_t kStepsBeforeHang = 7;
/// An idle rank may use 1/kIdleShare of a CPU for timers and heartbeats, plus one kernel accounting
/// tick.
constexpr int64_t kIdleShare = 20;
constexpr Duration kTick = 10ms;

/// The latest reports that cover half of the rank's hang threshold. Empty if there are too few.
std::vector<const Activity*> recent_of(const RankView& rank) {
  std::vector<const Activity*> recent;
  Duration covered{};
  for (auto report = rank.activity.rbegin(); report != rank.activity.rend(); ++report) {
    recent.push_back(&*report);
    covered += report->interval;
    if (covered >= hang_threshold_of(rank) / 2) return recent;
  }
  return {};
}

/// The rank's position in the training loop. A lower value is further behind.
std::tuple<int64_t, int64_t, Phase> position_of(const RankView& rank) {
  const Activity& now = rank.activity.back();
  return {now.step, now.collectives, now.phase == Phase::checkpoint ? Phase::none : now.phase};
}

bool has_moved(const RankView& rank) {
  const auto recent = recent_of(rank);
  return recent.empty() || std::ranges::any_of(recent, &Activity::moved);
}

}  // namespace

bool time_to_look(const DetectorContext& context) {
  constexpr int kLookers = 16;
  const auto stride = (std::ssize(context.job().ranks()) / kLookers) + 1;
  return context.event<Activity>() != nullptr && context.number().value_or(0) % stride == 0;
}

Duration hang_threshold_of(const RankView& rank) {
  const auto usual = rank.activity.empty() ? std::nullopt : rank.activity.back().usual_step;
  return std::max(kMinHangTime, usual.value_or(Duration{}) * kStepsBeforeHang);
}

bool is_idle(const RankView& rank) {
  Duration cpu{};
  Duration covered{};
  for (const Activity* report : recent_of(rank)) {
    if (report->moved || report->io_bytes > 0 || report->gpu_busy == true) return false;
    cpu += report->cpu;
    covered += report->interval;
  }
  return covered > Duration{} && cpu <= (covered / kIdleShare) + kTick;
}

std::optional<Role> stopped_process(const RankView& rank) {
  const auto recent = recent_of(rank);
  const auto stopped = [](const Activity* report) { return report->stopped.has_value(); };
  return !recent.empty() && std::ranges::all_of(recent, stopped) ? recent.front()->stopped
                                                                 : std::nullopt;
}

std::string place_of(const RankView& rank) {
  const Activity& now = rank.activity.back();
  const std::string after =
      now.step == 0 ? "before its first step ended" : fmt::format("after step {}", now.step);
  return now.phase == Phase::none ? after
                                  : fmt::format("in the {} phase {}", name_of(now.phase), after);
}

std::optional<Standstill> standstill_of(const JobView& job) {
  // The node and link detectors handle these cases.
  if (job.nodes().any_silent() || job.nodes().links_busy()) return std::nullopt;
  Standstill standstill{.length = Duration::max()};
  for (const auto& [number, rank] : job.ranks()) {
    // After a failure the other ranks are expected to block, so that is not a new finding.
    if (rank.in_trouble()) return std::nullopt;
    if (rank.trainer_exit() != nullptr) continue;
    if (rank.activity.empty() || rank.activity.back().still < hang_threshold_of(rank)) {
      return std::nullopt;
    }
    standstill.length = std::min(standstill.length, rank.activity.back().still);
    standstill.ranks.push_back(number);
  }
  if (standstill.ranks.empty()) return std::nullopt;
  const auto waiting = [&](int number) { return job.of(number).activity.back().waiting; };
  const auto position = [&](int number) { return position_of(job.of(number)); };
  const bool reports_waiting = std::ranges::all_of(
      standstill.ranks, [&](int number) { return waiting(number).has_value(); });
  const auto last = position(std::ranges::min(standstill.ranks, {}, position));
  std::vector<int> ahead;
  for (const int number : standstill.ranks) {
    const bool waits = reports_waiting ? waiting(number) == true : position(number) > last;
    (waits ? ahead : standstill.awaited).push_back(number);
  }
  standstill.all_wait = standstill.awaited.empty();
  // A rank that keeps entering phases or collectives is working, for example on an evaluation.
  const auto at_work = [&](int number) { return has_moved(job.of(number)); };
  if (!ahead.empty()) {
    return std::ranges::all_of(ahead, at_work) ? std::nullopt : std::optional(standstill);
  }
  standstill.awaited.clear();
  return std::ranges::any_of(standstill.ranks, at_work) ? std::nullopt : std::optional(standstill);
}

}  // namespace stressrig
