// A rank that leaves without an error, as when its data runs out first, looks healthy by itself.
// Only the complaints of the others show that they still needed it.

#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

/// A process closes its sockets before its exit is seen.
constexpr Duration kLongestExit = std::chrono::seconds(2);

/// When the rank set out to leave with no error, if it has ended so.
std::optional<Duration> left_at(const RankView& rank) {
  const Ending* ending = rank.trainer_ending();
  if (ending == nullptr || ending->is_failure() || rank.lost_a_peer()) return std::nullopt;
  if (rank.quitting) return rank.quitting->time;
  return ending->exit.status.code == 0 && !ending->excused ? std::optional(ending->time)
                                                           : std::nullopt;
}

void detect_early_exit(const Moment& moment) {
  const auto* exit = moment.event<ProcessExit>();
  if (exit == nullptr || exit->process != Role::trainer || !moment.job().has_complaints() ||
      std::ranges::any_of(moment.findings(), &Finding::explains_exit)) {
    return;
  }
  const Sighting* complaint = nullptr;
  std::optional<std::pair<Duration, int>> first;
  for (const auto& [number, rank] : moment.job().ranks()) {
    if (rank.in_trouble() && !rank.lost_a_peer()) return;
    if (rank.in_trouble()) complaint = rank.last_words();
    if (const auto time = left_at(rank); time && (!first || *time < first->first)) {
      first = {*time, number};
    }
  }
  if (complaint == nullptr || !first || first->first > complaint->time + kLongestExit) return;
  const Ending& ending = *moment.job().of(first->second).trainer_ending();
  const bool seen_out = ending.exit.status.code == 0;
  Finding& finding = moment.raise(
      Cause::app_error,
      fmt::format("the trainer (pid {}) {} after {} steps, while other ranks still needed it",
                  ending.exit.pid,
                  seen_out ? "exited with code 0" : "began to exit with no exception",
                  ending.step));
  finding.rank = first->second;
  if (finding.node) finding.node = ending.node;
  finding.step = ending.step;
  finding.explains_exit = true;
}

}  // namespace

DetectorKind early_exit_detector() {
  return {.name = "early_exit",
          .summary = "A rank that exits with no error while its peers still need it.",
          .causes = {Cause::app_error},
          .detector = detect_early_exit,
          .kind = FindingKind::early_exit};
}

}  // namespace stressrig
