#include "harness/record/fingerprint.h"

#include <fmt/format.h>

#include "core/hash.h"

namespace stressrig {

std::string kind_of_exit(const RankResult& rank) {
  if (rank.ended_by_harness) return "ended by the harness";
  if (rank.status.signal) return signal_name(*rank.status.signal);
  return rank.status.failed() ? "error" : "clean";
}

std::string fingerprint_text(const RunResult& result) {
  std::vector<std::string> parts{"outcome " + (result.outcome ? name_of(*result.outcome) : "none")};
  for (const FaultResult& fault : result.faults) {
    parts.push_back(fmt::format("{} on {} {} {} {}", fault.kind,
                                name_target(fault.rank, fault.node), name_of(fault.process),
                                fault.trigger, fault.fired ? "fired" : "did not fire"));
  }
  const auto& diagnosis = result.diagnosis;
  parts.push_back("cause " + (diagnosis ? name_of(diagnosis->cause) : "none"));
  if (diagnosis && !diagnosis->rank && diagnosis->process) {
    parts.push_back("culprit " + name_of(*diagnosis->process));
  }
  for (const RankResult& rank : result.ranks) {
    if (!diagnosis || diagnosis->rank != rank.rank) continue;
    parts.push_back(fmt::format("culprit rank {} {}", rank.rank,
                                name_of(diagnosis->process.value_or(Role::trainer))));
    parts.push_back("exit " + kind_of_exit(rank));
    parts.push_back("symptom " + (rank.symptoms.empty() ? "none" : name_of(rank.symptoms.front())));
  }
  return join(parts, "; ");
}

void add_fingerprint(RunResult& result) {
  const std::string text = fingerprint_text(result);
  result.fingerprint_text = text;
  result.fingerprint = fmt::format("{:016x}", stable_hash(text));
}

}  // namespace stressrig
