// Jobs on simulated nodes.

#include <gmock/gmock.h>

#include <csignal>

#include "core/error.h"
#include "injectors/network/simulated_node.h"
#include "tests/support/ordinary_user.h"
#include "tests/support/recordings.h"
#include "tests/support/remains.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

constexpr const char* kEndless = R"(
survivor_grace: 1s
cluster: {nodes: 3, ranks_per_node: 1, limits: {memory: 512MiB}}
workload: {epochs: 10000, step_time: 10ms}
)";

class Simulated : public Rig {
 protected:
  void SetUp() override {
    if (const auto why = no_simulated_nodes()) GTEST_SKIP() << *why;
  }
};

class SimulatedCatalogue : public Simulated, public testing::WithParamInterface<const char*> {
 protected:
  void expect_pass() {
    Running job = start({"run", "--json", GetParam()});
    const Reply reply = job.finish();
    ASSERT_TRUE(exited(reply, 0));
    EXPECT_EQ(findings_again(job.folder() / reply.result()["dir"].get<std::string>()),
              reply.result()["findings"]);
    const fs::path baseline =
        source_dir() / "results/baselines" / (std::string(GetParam()) + ".json");
    EXPECT_EQ(reply.result()["fingerprint"], Document::parse(read_file(baseline))["fingerprint"]);
    keep_recording(job.run_folder(), Origin::injected, GetParam());
  }
};
using SimulatedSpeed = SimulatedCatalogue;

std::string name_of_scenario(const testing::TestParamInfo<const char*>& scenario) {
  return scenario.param;
}

TEST_P(SimulatedCatalogue, Passes) {
  expect_pass();
}
INSTANTIATE_TEST_SUITE_P(Of, SimulatedCatalogue,
                         testing::Values("healthy_nodes", "partition", "one_way_partition",
                                         "partition_heals", "lossy_link", "node_killed",
                                         "node_frozen", "node_killed_and_restarted"),
                         name_of_scenario);

TEST_P(SimulatedSpeed, Passes) {
  expect_pass();
}
INSTANTIATE_TEST_SUITE_P(Of, SimulatedSpeed, testing::Values("slow_link", "narrow_link"),
                         name_of_scenario);

TEST_F(Simulated, OneCulpritAmongTwentyThreeWhoComplain) {
  const Reply reply = stressrig({"run", "--json", "six_nodes_peer_oom"});
  ASSERT_TRUE(exited(reply, 0));
  const Document result = reply.result();
  EXPECT_EQ(result["nodes"].size(), 6U);
  EXPECT_EQ(std::ranges::count(result["ranks"], Document{"peer_disconnected"},
                               [](const Document& rank) { return rank["symptoms"]; }),
            23);
  EXPECT_EQ(result["diagnosis"]["summary"],
            "Rank 13's trainer on n3 ran out of host memory. 23 other ranks only lost a peer.");
}

TEST_F(Simulated, EachNodeHasANameAndANetworkOfItsOwn) {
  Running job = start_scenario(R"yaml(
cluster: {nodes: 2, ranks_per_node: 2}
workload:
  command: [sh, -c, 'echo $(uname -n) $NODE_RANK/$NNODES $LOCAL_RANK $RANK/$WORLD_SIZE; readlink /proc/self/ns/net']
)yaml");
  ASSERT_TRUE(exited(job.finish(), 0));
  const auto log = [&](int rank) {
    return split(read_file(job.run_folder() / fmt::format("logs/attempt-1/rank-{}.log", rank)),
                 '\n');
  };
  EXPECT_EQ(log(0)[0], "n0 0/2 0 0/4");
  EXPECT_EQ(log(3)[0], "n1 1/2 1 3/4");
  EXPECT_EQ(log(0)[1], log(1)[1]);
  EXPECT_EQ(
      (std::set<std::string>{log(0)[1], log(2)[1], fs::read_symlink("/proc/self/ns/net")}.size()),
      3U);
}

TEST_F(Simulated, AnOrdinaryUserCanCutALink) {
  if (const auto why = no_ordinary_user()) GTEST_SKIP() << *why;
  ordinary_user = true;
  const Reply reply = stressrig({"run", "--json", "one_way_partition"});
  if (reply.result()["verdict"] == "skipped") GTEST_SKIP() << reply.result()["reason"];
  EXPECT_TRUE(exited(reply, 0));
}

TEST_F(Simulated, AFaultOnSeveralNodesLandsOnOneStep) {
  const Reply reply = run_scenario(R"(
cluster: {nodes: 3, ranks_per_node: 2}
faults:
  - {kind: kill, target: {rank: [1, 2]}, at: {step: 7}}
  - {kind: crash, target: {node: n2}, at: {step: 7}}
)");
  ASSERT_TRUE(exited(reply, 0));
  std::vector<std::pair<int, int>> landed;
  for (const Document faults = reply.result()["faults"]; const Document& fault : faults) {
    landed.emplace_back(fault["rank"], fault["step"]);
  }
  EXPECT_EQ(landed, (std::vector<std::pair<int, int>>{{1, 7}, {2, 7}, {4, 7}, {5, 7}}));
}

TEST_F(Simulated, ANodeThatIsNotThereIsNamed) {
  const Reply reply =
      run_scenario("cluster: {nodes: 2}\nfaults: [{kind: kill, target: {node: n7}}]");
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_THAT(reply.result()["reason"].get<std::string>(), HasSubstr("has no node 'n7'"));
}

// With no injector: all that runs on the node stands still, its agent too.
TEST_F(Simulated, ANodeThatFreezesIsAFindingAndNoStuckHarness) {
  Running job = start_scenario(
      kEndless + std::string("expect: {outcome: failed, diagnosis: {cause: node_lost, node: n1}}"));
  const Remains remains(job, 3);
  for (const Process& process : Remains::node_of(job, 1)) process.send_signal(SIGSTOP);
  EXPECT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(job.stored_result()["nodes"][1]["lost"], true);
  EXPECT_EQ(remains.left(), Words{});
}

TEST_F(Simulated, ANodeThatFloodsDoesNotHoldUpTheOthers) {
  use_victim("trains");
  Running job = start_scenario(fmt::format(R"(
cluster: {{nodes: 2, ranks_per_node: 1}}
survivor_grace: 1s
workload:
  command: [sh, -c, 'if [ $RANK = 0 ]; then exec timeout 100 yes flood; else VICTIM=segfaults exec {}; fi']
expect: {{diagnosis: {{cause: process_crash, rank: 1}}, ranks: {{0: {{ended_by_harness: true}}}}}}
)",
                                           env["STRESSRIG_WORKLOAD"]));
  EXPECT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(job.stored_result()["findings"].size(), 1U);
}

class SimulatedCleanup : public Simulated, public testing::WithParamInterface<const char*> {};

TEST_P(SimulatedCleanup, AfterItIsKilled) {
  Running job = start_scenario(kEndless);
  const Remains remains(job, 3);
  std::vector<pid_t> all = descendants_of(job.pid());
  all.push_back(job.pid());
  const auto victim = std::ranges::find(all, GetParam() + std::string("\n"), [](pid_t pid) {
    return try_read_file(fmt::format("/proc/{}/comm", pid));
  });
  ASSERT_NE(victim, all.end());
  kill(*victim, SIGKILL);
  EXPECT_TRUE(eventually([&] { return remains.left().empty(); }, 5s)) << join(remains.left(), ", ");
  EXPECT_TRUE(exited(job.finish(), *victim == job.pid() ? 128 + SIGKILL : 3));
}
INSTANTIATE_TEST_SUITE_P(Of, SimulatedCleanup,
                         testing::Values("stressrig", "stressrig-net", "stressrig-keep",
                                         "stressrig-agent"));

class WithoutNamespaces : public Rig {
 protected:
  void SetUp() override { use_host(HostKind::container); }
};

TEST_F(WithoutNamespaces, NodesShareTheLoopbackAndLinkFaultsAreSkipped) {
  EXPECT_TRUE(exited(stressrig({"run", "healthy_nodes", "node_killed"}), 0));
  const Reply reply = stressrig({"run", "--json", "partition"});
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_EQ(reply.result()["verdict"], "skipped");
  EXPECT_THAT(reply.result()["reason"].get<std::string>(), HasSubstr("Operation not permitted"));
}

using LauncherFlags = Rig;

TEST_F(LauncherFlags, ThatDoNotGoTogetherAreRefused) {
  const std::map<Words, std::string> mistakes{
      {{"--launcher", "shh"}, "did you mean 'ssh'"},
      {{"--launcher", "ssh"}, "needs --hosts"},
      {{"--launcher", "local", "--hosts", "a"}, "--hosts needs"},
      {{"--launcher-arg=-p"}, "--launcher-arg needs"},
      {{"--hosts", "n[2-1]"}, "rising range"},
      {{"--hosts", "./missing"}, "cannot read ./missing"}};
  for (const auto& [flags, why] : mistakes) {
    const Reply reply = run_scenario("seed: 1", flags);
    EXPECT_TRUE(exited(reply, 2));
    EXPECT_THAT(reply.errors, HasSubstr(why));
  }
}

}  // namespace
}  // namespace stressrig::test
