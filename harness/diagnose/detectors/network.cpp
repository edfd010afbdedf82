#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

/// A dying process closes its sockets before its exit is seen.
constexpr Duration kWaitForADeath = std::chrono::seconds(1);
constexpr size_t kMaxExitsChecked = 64;

/// Whether the rank is still waiting in a collective. Gloo may never notice a connection reset, so
/// a rank can wait long after its peers have failed.
bool waits_on(const RankView& rank) {
  return !rank.exit_start && !rank.activity.empty() && rank.activity.back().waiting == true &&
         !rank.activity.back().stopped;
}

void detect_broken_network(const DetectorContext& context) {
  const auto* exit = context.event<ProcessExit>();
  const bool has_ended = exit != nullptr && exit->process == Role::trainer;
  const auto accounts_for_it = [](const Finding& finding) {
    return finding.explains_exit || finding.cause == Cause::network ||
           finding.cause == Cause::node_lost || finding.cause == Cause::collective_mismatch ||
           (finding.kind == FindingKind::no_progress && finding.rank);
  };
  if ((!has_ended && !context.job().is_time_to_look()) || !context.job().has_complaints() ||
      !context.job().sees_all_ranks() || std::ranges::any_of(context.findings(), accounts_for_it)) {
    return;
  }
  // In a large job, most exits are not worth a visit to every rank.
  const size_t exited = context.job().exited_ranks();
  if (has_ended && exited > kMaxExitsChecked && exited < context.job().ranks().size()) return;
  int complaining = 0;
  int unheard = 0;
  bool any_ended = false;
  for (const auto& [number, rank] : context.job().ranks()) {
    const LogMatch* error = rank.last_error();
    const ExitRecord* exit_record = rank.trainer_exit();
    const bool ended_by_others =
        exit_record != nullptr && (exit_record->excused || exit_record->exit.ended_by_harness);
    if (error != nullptr && error->symptom == Symptom::peer_disconnected && rank.in_trouble()) {
      ++complaining;
      any_ended = any_ended || exit_record != nullptr;
    } else if (ended_by_others) {
      unheard += waits_on(rank) ? 0 : 1;
    } else if (exit_record != nullptr || !waits_on(rank) ||
               rank.activity.back().still < kWaitForADeath) {
      return;
    }
  }
  // A rank that was ended before it printed an error may have closed its connections itself.
  if (!any_ended || (unheard > 0 && complaining < 2)) return;
  context.raise(
      std::nullopt, Cause::network,
      fmt::format("{} of {} ranks lost a peer, though none had died or failed in any other way",
                  complaining, context.job().ranks().size()));
}

}  // namespace

DetectorSpec network_detector() {
  return {"network",
          "Ranks that lose their connections to each other while all of them are alive.",
          {Cause::network},
          detect_broken_network,
          true};
}

}  // namespace stressrig
