#include "harness/commands/validate/tournament.h"

#include "harness/commands/validate/compare.h"
#include "harness/commands/validate/pairing.h"

namespace stressrig {

void check_links(const Step& step, int rounds, ValidationSession& session, Validation& measured,
                 const PassCriteria& criteria, const ProgressPrinter& say) {
  constexpr int kMaxExtraRounds = 8;
  const std::vector<std::string> nodes = session.able_to_pair(step);
  rounds = std::min(rounds, count_rounds(nodes.size()));
  const ptrdiff_t first = std::ssize(measured.links);
  for (int round = 0; round < rounds; ++round) {
    say(fmt::format("{}, round {} of {}", step.name(), round + 1, rounds));
    std::ranges::copy(session.run(step, pair_off(nodes, round)),
                      std::back_inserter(measured.links));
  }
  std::multiset<NodePair> repeats;
  for (int round = 0; round < kMaxExtraRounds && rounds > 0; ++round) {
    Validation so_far = measured;
    compare_links(so_far, criteria);
    so_far.links.erase(so_far.links.begin(), so_far.links.begin() + first);
    const std::vector<NodePair> pairs =
        pair_suspects(session.able_to_pair(step), so_far.links, repeats);
    if (pairs.empty()) return;
    say(fmt::format("{}, extra round", step.name()));
    for (CheckedLink& link : session.run(step, pairs)) {
      const auto before = std::ranges::find(measured.links.begin() + first, measured.links.end(),
                                            link.nodes, &CheckedLink::nodes);
      if (before == measured.links.end()) {
        measured.links.push_back(link);
        continue;
      }
      repeats.emplace(link.nodes[0], link.nodes[1]);
      link.figure.value = std::max(link.figure.value, before->figure.value);
      if (before->figure.verdict == Verdict::pass) *before = link;
    }
  }
}

}  // namespace stressrig
