// Checkpoints and mitigations of the built-in workload.

#include <fmt/format.h>

#include "core/rng.h"
#include "tests/support/ordinary_user.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using Recovery = Rig;

std::string log_of(const Running& job, int attempt, int rank) {
  return read_file(job.run_folder() / fmt::format("logs/attempt-{}/rank-{}.log", attempt, rank));
}

TEST_F(Recovery, KilledAtTwentyRandomPlacesFourRanksResumeToTheSameBits) {
  const Words phases{"", "data", "forward", "backward", "optimizer", "checkpoint"};
  Rng rng(20);
  for (size_t i = 0; i < 20; ++i) {
    const std::string& phase = phases[i % phases.size()];
    const std::string fault = fmt::format(
        "faults=[{{kind: kill, target: {{rank: {}}}, at: {{step: {}{}}}}}]", rng.between(0, 3),
        rng.between(0, 29), phase.empty() ? "" : ", phase: " + phase);
    // A kill while saving loses that checkpoint, and a peer may be one step further.
    const Reply reply = stressrig({"run", "--json", "kill_and_resume", "--set", fault, "--set",
                                   "expect={outcome: recovered, same_result: true, recovery: "
                                   "{restarts: 1, max_lost_steps: 6}}"});
    ASSERT_TRUE(exited(reply, 0)) << fault;
    EXPECT_EQ(reply.result()["recovery"]["difference"], 0.0) << fault;
  }
}

TEST_F(Recovery, TheShippedScenariosPassAndGiveTheirFindingsAgain) {
  ordinary_user = !no_ordinary_user();
  Running job = start({"run", "--json", source_dir() / "scenarios/recovery"});
  const Reply reply = job.finish();
  ASSERT_TRUE(exited(reply, 0));
  for (const Document runs = reply.json()["runs"]; const Document& run : runs) {
    EXPECT_EQ(findings_again(job.folder() / run["dir"].get<std::string>()), run["findings"])
        << run["scenario"];
  }
}

class MitigatedIncidents : public Rig, public testing::WithParamInterface<std::string> {};

TEST_P(MitigatedIncidents, PassAndFailWithoutTheMitigation) {
  EXPECT_TRUE(exited(stressrig({"run", GetParam()}), 0));
  const Reply bare = stressrig({"run", "--json", GetParam(), "--set", "mitigations=[]"});
  EXPECT_TRUE(exited(bare, 1));
  EXPECT_EQ(bare.result()["outcome"], "failed");
}

INSTANTIATE_TEST_SUITE_P(Five, MitigatedIncidents,
                         testing::Values("ddp_peer_oom_restarted", "loader_broken_pipe_respawned",
                                         "cache_overflow_bounded", "epoch_leak_recycled",
                                         "flaky_read_retried"),
                         [](const auto& each) { return each.param; });

TEST_F(Recovery, ARestartAloneDoesNotCureALeakThatComesBack) {
  const Reply reply = stressrig({"run", "--json", "epoch_leak_recycled", "--set",
                                 "mitigations=[{kind: restart, max_restarts: 1}]", "--set",
                                 "workload.step_time=0s"});
  EXPECT_TRUE(exited(reply, 1));
  EXPECT_EQ(reply.result()["attempts"],
            Document::parse(
                R"([{"outcome": "failed", "steps": 68}, {"outcome": "failed", "steps": 68}])"));
}

TEST_F(Recovery, EveryModelResumesWithItsCacheAndItsMetrics) {
  const Reply reply = run_scenario(R"(
workload: {width: 64, checkpoint: {every: 4}, data: {samples: 200, cache: true}}
faults: [{kind: kill, at: {step: 11}}, {kind: kill, target: {rank: 1}, at: {step: 22, attempt: 2}}]
mitigations: [{kind: restart}, {kind: bounded_cache, max: 640KiB}]
matrix: {workload.model: [mlp, cnn, transformer]}
expect:
  same_result: {files: ["${STRESSRIG_WORK_DIR}/loss-*", "${STRESSRIG_WORK_DIR}/checkpoints"]}
  recovery: {restarts: 2, max_lost_steps: 5})");
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.json()["runs"][0]["recovery"]["comparison"], "all 8 files are equal");
}

TEST_F(Recovery, AFullDiskTearsOnlyTheNaiveCheckpoint) {
  const std::string scenario = R"(
workload: {checkpoint: {every: 5}}
faults: [{kind: disk_full, path: "${STRESSRIG_WORK_DIR}/checkpoints/*", at: {step: 12}}]
mitigations: [{kind: restart, max_restarts: 1}]
expect: {same_result: true, diagnosis: {cause: disk_full, rank: 0}})";
  EXPECT_TRUE(exited(run_scenario(scenario), 0));

  Running naive = start_scenario(scenario, {"--set", "workload.checkpoint.naive=true"});
  EXPECT_TRUE(exited(naive.finish(), 1));
  EXPECT_THAT(log_of(naive, 2, 0), HasSubstr("latest.ckpt is damaged: it has only 0 bytes"));
}

TEST_F(Recovery, EachKindOfDamageSendsAllRanksOneCheckpointBack) {
  for (const std::string mode : {"flip", "zero", "truncate"}) {
    Running job = start({"run", "checkpoint_fallback", "--set", "faults.0.mode=" + mode});
    EXPECT_TRUE(exited(job.finish(), 0)) << mode;
    EXPECT_THAT(log_of(job, 2, 0),
                AllOf(HasSubstr("10.ckpt is damaged"), HasSubstr("resuming from step 5")));
    EXPECT_THAT(log_of(job, 2, 1), HasSubstr("resuming from step 5"));
  }
}

TEST_F(Recovery, OnlyTheTwinShowsDamageThatANaiveJobLoads) {
  const Reply reply = stressrig({"run", "--json", "checkpoint_fallback", "--set",
                                 "workload.checkpoint.naive=true", "--set", "faults.0.mode=zero",
                                 "--set", "expect={outcome: recovered, same_result: false}"});
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_GT(reply.result()["recovery"]["difference"], 1e-3);
}

TEST_F(Recovery, CorruptCheckpointFollowsNoLinkOutOfTheWorkFolder) {
  const fs::path precious = scratch.write("precious/model.pt", "the user's own");
  env["PRECIOUS"] = precious;
  env["TMPDIR"] = scratch.path();
  scratch.write("link.sh", R"(
cd "$STRESSRIG_WORK_DIR"
mkdir c
ln -s "$PRECIOUS" c/soft
ln "$PRECIOUS" c/hard
ln -s "${PRECIOUS%/*}" c/folder
echo ready
sleep 60)");
  const std::string scenario = R"(
cluster: {ranks_per_node: 1}
workload: {command: [sh, link.sh]}
faults: [{kind: corrupt_checkpoint, count: 9, path: "${STRESSRIG_WORK_DIR}/c/*", at: {log: ready}}])";
  for (const std::string glob : {"c/*", "c/folder/*", "c/soft"}) {
    const Reply reply =
        run_scenario(scenario, {"--set", "faults.0.path=${STRESSRIG_WORK_DIR}/" + glob});
    EXPECT_TRUE(exited(reply, 3));
    EXPECT_THAT(reply.errors, HasSubstr("no file matches"));
  }
  EXPECT_TRUE(exited(run_scenario(scenario, {"--set", "faults.0.path=" + precious.string()}), 2));
  EXPECT_EQ(read_file(precious), "the user's own");
}

TEST_F(Recovery, ALoaderIsRespawnedAtTheSameBatchAsOftenAsAllowed) {
  const std::string scenario = R"(
workload: {data: {workers: 3, shared_memory: true}}
faults:
  - {kind: kill, target: {process: loader_worker}, at: {step: 7}}
  - {kind: break_pipe, at: {step: 14}}
mitigations: [{kind: respawn_loader, max_respawns: 2}]
expect: {outcome: recovered, same_result: true})";
  const Reply reply = run_scenario(scenario);
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.result()["mitigations"][0]["times"], 2);
  EXPECT_EQ(run_scenario(scenario, {"--set", "mitigations.0.max_respawns=1"}).result()["outcome"],
            "failed");
}

TEST_F(Recovery, AJobThatSavesAndLeavesHasNotCompleted) {
  const Reply reply = stressrig({"run", "--json", "preempted_and_saved", "--set",
                                 "mitigations=[{kind: checkpoint_on_signal}]"});
  EXPECT_TRUE(exited(reply, 1));
  EXPECT_EQ(reply.result()["outcome"], "failed");
  EXPECT_EQ(reply.result()["ranks"][1]["exit_code"], 0);
}

TEST_F(Recovery, AWatchdogAloneEndsAHungJobAndCitesItsFinding) {
  Running job = start({"run", "--json", "deadlock_watchdog", "--set",
                       "mitigations=[{kind: watchdog}]", "--set", "expect={outcome: hung}"});
  const Reply reply = job.finish();
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_EQ(job.await({{"type", "action"}})["finding"]["time_s"],
            reply.result()["findings"][0]["time_s"]);
  EXPECT_TRUE(fs::exists(job.run_folder() / "stacks/attempt-1/rank-1.txt"));
}

TEST_F(Recovery, ADamagedCheckpointIsFoundWithNoInjector) {
  const fs::path work = scratch.path() / "work";
  const Words job{build_dir() / "bin/stressrig-workload",
                  "--work-dir",
                  work,
                  "--checkpoint-every",
                  "5",
                  "--checkpoint-naive",
                  "true"};
  ASSERT_EQ(capture({.argv = job}, kTimeout).status.code, 0);
  fs::resize_file(work / "checkpoints/rank-0/latest.ckpt", 1000);
  Running watched = start_watch(job);
  EXPECT_TRUE(exited(watched.finish(), 1));
  EXPECT_EQ(diagnosis_in(watched.stored_result()),
            "checkpoint_corruption on rank 0 trainer: checkpoint_corruption");
}

}  // namespace
}  // namespace stressrig::test
