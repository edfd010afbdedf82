// Ranks whose weights once had the same digest are replicas, and their digests must stay equal.
// So are the ranks of one DDP group. Shards never have equal digests, so they are not compared.

#include <fmt/format.h>

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

using Group = std::vector<int>;

/// Groups the ranks by digest, largest group first. Empty unless every rank has a digest.
std::vector<Group> split_by_digest(const Group& ranks, const StepReports& round) {
  std::map<std::string, Group> by_digest;
  for (const int rank : ranks) {
    const auto report = round.find(rank);
    const auto digest = report != round.end() ? report->second.digest : std::nullopt;
    if (!digest) return {};
    by_digest[*digest].push_back(rank);
  }
  std::vector<Group> groups;
  groups.reserve(by_digest.size());
  for (auto& [digest, group] : by_digest) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &Group::size);
  return groups;
}

class DivergenceDetector {
 public:
  void operator()(const DetectorContext& context) {
    const StepReports& round = context.job().round();
    if (round.size() < 2 || !round.begin()->second.digest) return;
    const int64_t step = round.begin()->second.step;
    if (!agreed_at_) {
      Group all;
      for (const auto& [rank, report] : round) all.push_back(rank);
      replicas_ = split_by_digest(all, round);
      if (compare_ddp_groups(round, context)) {
        replicas_.clear();
      } else if (replicas_.size() == all.size()) {
        context.notice(std::nullopt, Cause::silent_corruption,
                       "no two ranks have the same weights, as with sharding, so digests cannot "
                       "detect corruption");
      } else if (replicas_.size() == 2 && replicas_[1].size() == 1) {
        raise(replicas_, step, context);
      }
    } else {
      for (Group& group : replicas_) {
        const std::vector<Group> parts = split_by_digest(group, round);
        if (parts.size() < 2) continue;
        raise(parts, step, context);
        group = parts.front();
      }
    }
    agreed_at_ = step;
  }

 private:
  /// Returns whether the replicas of some DDP group differ from the start.
  bool compare_ddp_groups(const StepReports& round, const DetectorContext& context) const {
    std::map<std::string, Group> groups;
    for (const auto& [rank, report] : round) {
      const auto known = context.job().ranks().find(rank);
      if (known == context.job().ranks().end() || !known->second.notes.contains("ddp_group")) {
        continue;
      }
      groups[known->second.notes.at("ddp_group")].push_back(rank);
    }
    bool differ = false;
    for (const auto& [name, group] : groups) {
      const std::vector<Group> parts = split_by_digest(group, round);
      if (parts.size() < 2) continue;
      raise(parts, round.begin()->second.step, context);
      differ = true;
    }
    return differ;
  }

  void raise(const std::vector<Group>& parts, int64_t step, const DetectorContext& context) const {
    const std::string before = agreed_at_
                                   ? fmt::format(", though they agreed after step {}", *agreed_at_)
                                   : ", the first with a digest";
    if (parts[0].size() == parts[1].size()) {
      context.raise(
          std::nullopt, Cause::silent_corruption,
          fmt::format("the weights of ranks {} and {} differ after step {}{}; identifying the "
                      "corrupt rank needs a majority among at least three replicas",
                      std::min(parts[0][0], parts[1][0]), std::max(parts[0][0], parts[1][0]), step,
                      before));
      return;
    }
    for (size_t part = 1; part < parts.size(); ++part) {
      for (const int rank : parts[part]) {
        context.raise(
            rank, Cause::silent_corruption,
            fmt::format("rank {}'s weights differ from those of {} other replicas after step {}{}",
                        rank, parts[0].size(), step, before));
      }
    }
  }

  std::vector<Group> replicas_;
  std::optional<int64_t> agreed_at_;
};

}  // namespace

DetectorSpec divergence_detector() {
  return {"divergence",
          "A replica whose weights diverge from the others'. It needs digests, which are opt-in.",
          {Cause::silent_corruption},
          DivergenceDetector(),
          true};
}

}  // namespace stressrig
