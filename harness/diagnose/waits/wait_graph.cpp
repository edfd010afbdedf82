#include "harness/diagnose/waits/wait_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <tuple>

#include "core/rank_list.h"
#include "core/text.h"
#include "harness/diagnose/waits/waits.h"

namespace stressrig {
namespace {

constexpr size_t kMaxFormsListed = 4;

using RankSet = std::set<int>;
using RanksByForm = std::map<std::string, std::vector<int>>;

std::vector<int> sorted(const RankSet& ranks) {
  return {ranks.begin(), ranks.end()};
}

/// "rank 1 has", "ranks 1-2 have".
std::string with_verb(const std::vector<int>& ranks, const char* singular, const char* plural) {
  return fmt::format("{} {}", list_ranks(ranks), ranks.size() == 1 ? singular : plural);
}

std::string list_forms(const RanksByForm& forms, const char* singular, const char* plural) {
  std::vector<std::string> parts;
  for (const auto& [form, ranks] : forms) {
    if (parts.size() == kMaxFormsListed) return join(parts, "; ") + "; and more";
    parts.push_back(with_verb(ranks, singular, plural) + " " + form);
  }
  return join(parts, "; ");
}

/// Edges run from a rank to each Wait that blocks it, and from a Wait to each absent rank. With the
/// Wait in between, a collective of N ranks takes N edges and not N squared.
class WaitGraph {
 public:
  explicit WaitGraph(const JobOperations& job) : job_(&job), waits_(waits_in(job)) {
    for (const Wait& wait : waits_) {
      if (wait.is_mismatch() || wait.absent.empty()) continue;
      for (const int rank : wait.waiting) blocked_in_[rank].push_back(&wait);
      for (const int rank : wait.absent) awaited_in_[rank].push_back(&wait);
    }
    measure_distances();
  }

  WaitAnalysis analysis() const {
    WaitAnalysis analysis{.chain = chain()};
    for (auto root : {mismatch(), outside(), inside(), cycle(), unreported()}) {
      if (root) analysis.roots.push_back(std::move(*root));
    }
    // One part of a batch may have its peer, and still wait for the other parts.
    if (auto root = analysis.roots.empty() ? all_present() : std::nullopt) {
      analysis.roots.push_back(std::move(*root));
    }
    return analysis;
  }

 private:
  std::string group_of(const Operation& operation) const {
    const std::string& description = job_->groups.at(operation.channel.group).description;
    return description.empty() ? "group " + operation.channel.group : description;
  }

  std::string name_of(const Operation& operation) const {
    return operation.name + " in " + group_of(operation);
  }

  /// A breadth-first search backwards from the awaited ranks that wait for nobody.
  void measure_distances() {
    std::deque<std::pair<int, int>> queue;
    for (const auto& [rank, waits] : awaited_in_) {
      if (!blocked_in_.contains(rank)) queue.emplace_back(rank, 0);
    }
    for (; !queue.empty(); queue.pop_front()) {
      const auto [rank, distance] = queue.front();
      const auto awaited = awaited_in_.find(rank);
      if (awaited == awaited_in_.end()) continue;
      for (const Wait* wait : awaited->second) {
        if (!distances_.emplace(wait, distance).second) continue;
        for (const int waiter : wait->waiting) {
          if (leads_to_root_.insert(waiter).second) queue.emplace_back(waiter, distance + 1);
        }
      }
    }
  }

  /// The ranks outside a majority. Without a majority, those that break their own pattern.
  std::vector<int> odd_ranks(const RanksByForm& forms) const {
    size_t total = 0;
    for (const auto& [form, ranks] : forms) total += ranks.size();
    RankSet minority;
    RankSet changed;
    for (const auto& [form, ranks] : forms) {
      if (ranks.size() * 2 <= total) minority.insert(ranks.begin(), ranks.end());
      for (const int rank : ranks) {
        if (job_->ranks.at(rank).breaks_own_pattern) changed.insert(rank);
      }
    }
    if (!minority.empty() && minority.size() < total) return sorted(minority);
    return changed.size() < total ? sorted(changed) : std::vector<int>();
  }

  std::optional<WaitRoot> mismatch() const {
    const auto first = std::ranges::find_if(waits_, &Wait::is_mismatch);
    if (first == waits_.end()) return std::nullopt;
    RankSet culprits;
    for (const Wait& wait : waits_) {
      if (wait.is_mismatch()) {
        std::ranges::copy(odd_ranks(wait.forms), std::inserter(culprits, culprits.end()));
      }
    }
    return WaitRoot{
        RootKind::mismatch, sorted(culprits),
        fmt::format("Operation {} in {} differs between ranks: {}.", first->operation->sequence,
                    group_of(*first->operation), list_forms(first->forms, "issued", "issued"))};
  }

  std::vector<int> awaited_ranks(const auto& is_wanted) const {
    std::vector<int> ranks;
    for (const auto& [rank, waits] : awaited_in_) {
      if (is_wanted(rank)) ranks.push_back(rank);
    }
    return ranks;
  }

  std::optional<WaitRoot> outside() const {
    const std::vector<int> ranks = awaited_ranks([&](int rank) {
      return job_->ranks.contains(rank) && job_->ranks.at(rank).pending.empty();
    });
    if (ranks.empty()) return std::nullopt;
    return WaitRoot{RootKind::outside, ranks,
                    fmt::format("Other ranks wait for {}, which {} no operation pending and {} "
                                "stuck outside communication.",
                                list_ranks(ranks), ranks.size() == 1 ? "has" : "have",
                                ranks.size() == 1 ? "is" : "are")};
  }

  std::optional<WaitRoot> unreported() const {
    const std::vector<int> ranks =
        awaited_ranks([&](int rank) { return !job_->ranks.contains(rank); });
    if (ranks.empty()) return std::nullopt;
    return WaitRoot{RootKind::unreported, ranks,
                    fmt::format("Other ranks may be waiting for {}, whose state is unknown.",
                                list_ranks(ranks))};
  }

  std::optional<WaitRoot> inside() const {
    RankSet culprits;
    const Wait* example = nullptr;
    for (const Wait& wait : waits_) {
      if (wait.is_mismatch()) continue;
      for (const int rank : wait.finished.empty() ? wait.not_started : wait.waiting) {
        if (blocked_in_.contains(rank)) continue;
        culprits.insert(rank);
        if (example == nullptr) example = &wait;
      }
    }
    if (example == nullptr) return std::nullopt;
    return WaitRoot{RootKind::inside, sorted(culprits),
                    fmt::format("The device or link of {} is stuck: {} is pending there, although "
                                "its other ranks have {} it.",
                                list_ranks(sorted(culprits)), name_of(*example->operation),
                                example->finished.empty() ? "started" : "finished")};
  }

  /// The blocked ranks from which no root can be reached, less those that only wait for a cycle.
  RankSet ranks_in_cycles() const {
    RankSet ranks;
    std::map<const Wait*, size_t> waiters;
    for (const auto& [rank, waits] : blocked_in_) {
      if (leads_to_root_.contains(rank)) continue;
      ranks.insert(rank);
      for (const Wait* wait : waits) ++waiters[wait];
    }
    std::map<int, size_t> awaited_by;
    for (const auto& [wait, count] : waiters) {
      for (const int rank : wait->absent) ++awaited_by[rank];
    }
    std::vector<int> unawaited;
    std::ranges::copy_if(ranks, std::back_inserter(unawaited),
                         [&](int rank) { return awaited_by[rank] == 0; });
    while (!unawaited.empty()) {
      const int rank = unawaited.back();
      unawaited.pop_back();
      if (ranks.erase(rank) == 0) continue;
      for (const Wait* wait : blocked_in_.at(rank)) {
        if (--waiters[wait] > 0) continue;
        std::ranges::copy_if(wait->absent, std::back_inserter(unawaited),
                             [&](int other) { return --awaited_by[other] == 0; });
      }
    }
    return ranks;
  }

  std::optional<WaitRoot> cycle() const {
    // A rank that waits beside a member of the cycle counts towards the majority.
    std::set<const Wait*> waits;
    for (const int rank : ranks_in_cycles()) waits.insert(blocked_in_.at(rank).front());
    if (waits.empty()) return std::nullopt;
    RanksByForm forms;
    for (const Wait* wait : waits) {
      std::ranges::copy(wait->waiting, std::back_inserter(forms[name_of(*wait->operation)]));
    }
    for (auto& [form, ranks] : forms) std::ranges::sort(ranks);
    return WaitRoot{RootKind::cycle, odd_ranks(forms),
                    fmt::format("The ranks wait for each other in a cycle: {}.",
                                list_forms(forms, "waits in", "wait in"))};
  }

  std::optional<WaitRoot> all_present() const {
    RankSet ranks;
    const Wait* example = nullptr;
    for (const Wait& wait : waits_) {
      if (wait.is_mismatch() || !wait.absent.empty() || !wait.finished.empty() ||
          !wait.not_started.empty()) {
        continue;
      }
      for (const int rank : wait.waiting) {
        if (blocked_in_.contains(rank)) continue;
        ranks.insert(rank);
        if (example == nullptr) example = &wait;
      }
    }
    if (example == nullptr) return std::nullopt;
    return WaitRoot{
        RootKind::all_present,
        {},
        fmt::format("No rank is missing from {}, yet {} not finished it.",
                    name_of(*example->operation), with_verb(sorted(ranks), "has", "have"))};
  }

  std::vector<WaitLink> chain() const {
    struct Link {
      RankSet waiting;
      RankSet awaited;
    };
    std::map<std::tuple<int, bool, std::string>, Link, std::greater<>> links;
    for (const Wait& wait : waits_) {
      if (wait.is_mismatch() || wait.absent.empty()) continue;
      const int distance = distances_.contains(&wait) ? distances_.at(&wait) : 0;
      const bool is_indirect =
          std::ranges::any_of(wait.absent, [&](int rank) { return blocked_in_.contains(rank); });
      Link& link = links[{distance, is_indirect, name_of(*wait.operation)}];
      link.waiting.insert(wait.waiting.begin(), wait.waiting.end());
      link.awaited.insert(wait.absent.begin(), wait.absent.end());
    }
    std::vector<WaitLink> chain;
    chain.reserve(links.size());
    for (const auto& [key, link] : links) {
      chain.push_back({std::get<std::string>(key), sorted(link.waiting), sorted(link.awaited)});
    }
    return chain;
  }

  const JobOperations* job_;
  std::vector<Wait> waits_;
  std::map<int, std::vector<const Wait*>> blocked_in_;
  std::map<int, std::vector<const Wait*>> awaited_in_;
  /// How many waiting ranks lie between a Wait and the nearest root.
  std::map<const Wait*, int> distances_;
  RankSet leads_to_root_;
};

}  // namespace

std::string describe(const WaitLink& link) {
  return fmt::format("{} for {} ({})", with_verb(link.waiting, "waits", "wait"),
                     list_ranks(link.awaited), link.operation);
}

WaitAnalysis analyse_waits(const JobOperations& job) {
  return WaitGraph(job).analysis();
}

}  // namespace stressrig
