// `stressrig audit` and `not_restored`, on PyTorch jobs.

#include <fmt/format.h>

#include "core/host/owned_folder.h"
#include "tests/support/audit_rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

class StackAudit : public AuditRig {
 protected:
  void SetUp() override { use_stack("torch", "torch"); }

  Reply audit_state(const std::string& mistake, const Words& flags) {
    return audit(flags, {"python3", job_file("saves_state.py"), kWork, mistake});
  }

  static std::string library_job(const char* name) {
    return source_dir() / "workloads/checkpoints" / name;
  }
};

struct SeededResume {
  const char* mistake;
  const char* not_restored;
  /// The job resumes after step 8.
  int first_difference;
};

class StackNotRestored : public StackAudit, public testing::WithParamInterface<SeededResume> {};

TEST_P(StackNotRestored, IsNamedAloneAndLeadsTheReports) {
  const auto& [mistake, part, step] = GetParam();
  const fs::path junit = scratch.path() / "junit.xml";
  Running job = start_scenario(fmt::format(R"(
cluster: {{ranks_per_node: 1}}
workload: {{command: [python3, '{}', '{}', {}]}}
faults: [{{kind: kill, at: {{step: 10}}}}]
mitigations: [{{kind: restart, max_restarts: 1}}]
expect: {{same_result: true}})",
                                           job_file("saves_state.py"), kWork, mistake),
                               {"--junit", junit});
  const Reply reply = job.finish();
  ASSERT_TRUE(exited(reply, 1));
  const Document recovery = reply.result()["recovery"];
  EXPECT_EQ(recovery["not_restored"], Document::array({part}));
  EXPECT_EQ(recovery["first_difference_step"], step);
  EXPECT_EQ(recovery["resumed_from_step"], 8);
  const std::string headline = fmt::format("The job resumed without restoring {}", part);
  EXPECT_LT(reply.errors.find(headline), reply.errors.find("Cause"));
  EXPECT_THAT(read_file(junit), HasSubstr("message=\"" + headline));
  const std::string page = read_file(job.run_folder() / "report.html");
  EXPECT_THAT(page, HasSubstr("<h1>" + headline));
  EXPECT_THAT(page, HasSubstr(fmt::format("they part at step {}", step)));
}

INSTANTIATE_TEST_SUITE_P(
    Seeded, StackNotRestored,
    testing::Values(SeededResume{"weights", "weights", 9}, SeededResume{"ema", "weights", 9},
                    SeededResume{"shadow", "weights", 12}, SeededResume{"buffers", "buffers", 9},
                    SeededResume{"optimizer", "optimizer", 9},
                    SeededResume{"scheduler", "learning_rate", 11}, SeededResume{"torch", "rng", 9},
                    SeededResume{"numpy", "rng", 9}, SeededResume{"python", "rng", 9},
                    SeededResume{"position", "data", 9}, SeededResume{"shuffle", "data", 9}),
    [](const auto& each) { return each.param.mistake; });

TEST_F(StackAudit, AJobNeedsNoSeedAndNeedNotRestoreAGeneratorThatItDoesNotUse) {
  for (const char* way : {"unseeded", "unused_rng"}) {
    EXPECT_TRUE(exited(audit_state(way, {"--only", "resume"}), 0)) << way;
  }
}

TEST_F(StackAudit, AHandlerThatSavesInTheMiddleOfAStepFailsPreempt) {
  const Reply reply = audit_state("saves_in_handler", {"--only", "preempt"});
  ASSERT_TRUE(exited(reply, 1));
  const Document point = check_named("preempt", reply)["unsafe"].back();
  EXPECT_THAT(point["what"], HasSubstr("in the middle of step"));
  EXPECT_EQ(point["effect"], "silently_wrong");
  // It leaves these unseeded, and never draws from them.
  EXPECT_THAT(point["detail"], testing::Not(HasSubstr("NumPy")));
  expect_to_reproduce(point);
}

TEST_F(StackAudit, AFlawOfEveryResumeIsNotBlamedOnTheCrashPoints) {
  const Reply reply = audit_state("optimizer", {"--only", "resume,crash_points"});
  ASSERT_TRUE(exited(reply, 1));
  EXPECT_EQ(check_named("resume", reply)["not_restored"].dump(), R"(["optimizer"])");
  EXPECT_EQ(check_named("crash_points", reply)["verdict"], "pass");
}

TEST_F(StackAudit, AFlawThatOnlyResumeWouldReportIsNoted) {
  const Reply reply = audit_state("optimizer", {"--only", "crash_points"});
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.errors, HasSubstr("parts from its twin even after a whole save"));
}

TEST_F(StackAudit, EndsALongJobAfterTheSavesThatItNeeds) {
  const std::string endless = fmt::format(
      "exec(open('{}').read().replace('EPOCHS, BATCHES, EVERY = 3', 'EPOCHS, BATCHES, EVERY = "
      "10**9'))",
      job_file("saves_state.py"));
  const Reply reply =
      audit({"--saves", "2", "--only", "resume"}, {"python3", "-c", endless, kWork, "none"});
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.json()["notes"].dump(), HasSubstr("The job was ended after"));
}

TEST_F(StackAudit, ACacheThatPrecedesTheFirstCheckpointIsNotTakenForOne) {
  EXPECT_TRUE(exited(audit_state("fills_cache", {"--only", "resume"}), 0));
}

TEST_F(StackAudit, OtherFilesDoNotEndTheJobBeforeItsFirstCheckpoint) {
  const std::string slow = fmt::format(
      "import time; exec(open('{}').read().replace('step += 1', 'step += 1; time.sleep(0.1)')"
      ".replace('= 3, 6, 4', '= 5, 6, 8'))",
      job_file("saves_state.py"));
  for (const char* way : {"writes_status", "writes_samples"}) {
    const Reply reply =
        audit({"--saves", "2", "--only", "resume"}, {"python3", "-c", slow, kWork, way});
    EXPECT_TRUE(exited(reply, 0)) << way;
    EXPECT_THAT(reply.json()["save_steps"].get<std::vector<int>>(), testing::IsSupersetOf({8, 16}));
    EXPECT_LT(reply.json()["steps"], 30) << way;
  }
}

TEST_F(StackAudit, TheExamplePassesOnFourRanksDespiteRounding) {
  const Reply reply = audit({"--ranks", "4", "--require-power-loss"},
                            {"python3", source_dir() / "examples/audit/safe_save.py", kWork});
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.json()["notes"].dump(), HasSubstr("last bits"));
}

TEST_F(StackAudit, FindsThatLightningMovesACheckpointAcrossFileSystems) {
  const OwnedFolder other_disk("/dev/shm");
  env["TMPDIR"] = other_disk.path();
  const Reply reply = audit({"--only", "crash_points", "--work-dir", scratch.path() / "work"},
                            {"python3", library_job("lightning_saves.py"), kWork});
  ASSERT_TRUE(exited(reply, 1));
  EXPECT_THAT(check_named("crash_points", reply)["unsafe"].dump(),
              HasSubstr(R"("path":"last.ckpt")"));
}

}  // namespace
}  // namespace stressrig::test
