#include <fmt/format.h>

#include "core/text.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

class Explore : public Rig {
 protected:
  Reply explore(const std::string& yaml, Words more) {
    const fs::path file = scratch.path() / "base.yaml";
    replace_file(file, yaml);
    more.insert(more.begin(), {"explore", "--json", file, "--out", scratch.path() / "runs"});
    return stressrig(more);
  }

  static Words draws_in(const Reply& reply) {
    Words draws;
    const Document document = reply.json();
    for (const Document& run : document["runs"]) {
      for (const Document& fault : run["faults"]) {
        draws.push_back(fault["kind"].dump() + fault["rank"].dump() + fault["trigger"].dump());
      }
    }
    return draws;
  }
};

TEST_F(Explore, ASeedGivesTheSameFaultsAndEachMustBeDiagnosed) {
  const auto with_seed = [&](const char* seed) {
    const Reply reply = explore(
        "survivor_grace: 2s",
        {"--seed", seed, "--count", "3", "--kind", "kill", "--kind", "crash", "--kind", "hangup"});
    EXPECT_TRUE(exited(reply, 0));
    EXPECT_EQ(reply.json()["runs"][1]["checks"].size(), 2U);
    return draws_in(reply);
  };
  const Words first = with_seed("5");
  EXPECT_EQ(first.size(), 3U);
  EXPECT_EQ(with_seed("5"), first);
  EXPECT_NE(with_seed("6"), first);
}

TEST_F(Explore, ShrinksAFailureToAScenarioThatStillFails) {
  const Reply reply = explore(R"(
cluster: {ranks_per_node: 3}
workload: {model: cnn, width: 32, epochs: 2, checkpoint: {every: 5}}
faults: [{kind: slow, delay: 1ms, at: {step: 0}}]
expect: {outcome: completed, ranks: {0: {exit_code: 0}}}
)",
                              {"--count", "1", "--kind", "crash", "--seed", "2"});
  ASSERT_TRUE(exited(reply, 1));
  const Document failure = reply.json()["failures"][0];
  EXPECT_EQ(failure["minimal"], true);
  const std::string smallest = read_file(failure["scenario"].get<std::string>());
  EXPECT_THAT(smallest, HasSubstr("kind: crash"));
  for (const char* needless : {"slow", "cnn", "checkpoint", "exit_code", "seed", "rank:"}) {
    EXPECT_EQ(smallest.find(needless), std::string::npos) << smallest;
  }
  const Reply again = stressrig({"run", "--json", failure["scenario"].get<std::string>()});
  EXPECT_TRUE(exited(again, 1));
  EXPECT_EQ(again.result()["checks"][0], failure["check"]);
  EXPECT_EQ(list_folder(scratch.path() / "runs/base").size(), 2U)
      << "the runs of shrinking are not kept";
}

TEST_F(Explore, StopsAtItsBudgetAndAtABaseThatFails) {
  const Reply none = explore("seed: 1", {"--budget", "1ms"});
  EXPECT_TRUE(exited(none, 3));
  EXPECT_EQ(none.json()["runs"].size(), 1U);
  const Reply unsound = explore("expect: {outcome: failed}", {});
  EXPECT_TRUE(exited(unsound, 1));
  EXPECT_THAT(unsound.errors, HasSubstr("does not pass as it is"));
  EXPECT_THAT(explore("seed: 1", {"--kind", "kil"}).errors, HasSubstr("did you mean 'kill'"));
}

}  // namespace
}  // namespace stressrig::test
