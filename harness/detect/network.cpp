#include <fmt/format.h>

#include <algorithm>

#include "harness/detect/detector.h"

namespace stressrig {
namespace {

void detect_broken_network(const Moment& moment) {
  const auto* exit = moment.event<ProcessExit>();
  const auto accounts_for_it = [](const Finding& finding) {
    return finding.explains_exit || finding.cause == Cause::network || finding.cause == Cause::collective_mismatch;
  };
  if (exit == nullptr || exit->process != Role::trainer || !moment.job().sees_all_ranks() ||
      std::ranges::any_of(moment.findings(), accounts_for_it)) {
    return;
  }
  int complaining = 0;
  for (const auto& [number, rank] : moment.job().ranks()) {
    const Sighting* words = rank.last_words();
    const Ending* ending = rank.trainer_ending();
    if (words != nullptr && words->symptom == Symptom::peer_disconnected && rank.in_trouble()) {
      ++complaining;
    } else if (ending == nullptr || !ending->excused) {
      return;
    }
  }
  if (complaining < 2) return;
  moment.raise(std::nullopt, Cause::network,
               fmt::format("{} ranks lost a peer, and none of the job's {} had died or failed in any other way",
                           complaining, moment.job().ranks().size()));
}

}  // namespace

DetectorKind network_detector() {
  return {"network", "Ranks that lose each other while all of them are alive.", {Cause::network}, detect_broken_network, true};
}

}  // namespace stressrig
