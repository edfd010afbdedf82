// Commands, exit codes and what they print.

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Commands = Rig;

constexpr const char* kKill = "faults: [{kind: kill, target: {rank: 1}, at: {step: 3}}]\n";

TEST_F(Commands, AWrongExpectationExits1) {
  const Reply reply = run_scenario(std::string(kKill) + "expect: {diagnosis: {cause: host_oom}}");
  EXPECT_TRUE(exited(reply, 1));
  EXPECT_EQ(reply.result()["verdict"], "fail");
  EXPECT_THAT(reply.errors, HasSubstr("diagnosis.cause: wanted host_oom, got process_killed"));
}

TEST_F(Commands, AFaultAfterTheLastStepExits3AndIsNotJudged) {
  const Reply reply =
      run_scenario("faults: [{kind: kill, at: {step: 31}}]\nexpect: {outcome: completed}");
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_EQ(reply.result()["faults"][0]["fired"], false);
  EXPECT_EQ(reply.result()["checks"].size(), 0U);
  EXPECT_THAT(reply.errors, HasSubstr("was never injected: the rank ended after 30 steps"));
}

TEST_F(Commands, ATypoExits2AndNothingRuns) {
  const fs::path file = scratch.write("typo.yaml", "workload:\n  epohcs: 3\n");
  for (const char* command : {"run", "lint"}) {
    const Reply reply = stressrig({command, "healthy", file});
    EXPECT_TRUE(exited(reply, 2));
    EXPECT_THAT(reply.errors,
                AllOf(HasSubstr("typo.yaml:2:3:"), HasSubstr("did you mean 'epochs'?")));
    EXPECT_THAT(reply.output, Not(HasSubstr("Verdict")));
  }
}

TEST_F(Commands, BadUsageExits2WithAHint) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"rnu"}, "did you mean 'run'?"},
      {{"run", "healthy", "--repaet", "2"}, "did you mean '--repeat'?"},
      {{"run", "helthy"}, "did you mean 'healthy'?"},
      {{"run", "healthy", "--tag", "weekly"}, "no scenario has the tag weekly"},
      {{"run", "healthy", "--shard", "3/2"}, "expected I/N"},
      {{"run", "healthy", "--out", "/dev/null/x"}, "choose another with --out"},
      {{"replay", "nowhere"}, "a run's folder is"},
  };
  for (const auto& [arguments, hint] : cases) {
    const Reply reply = stressrig(arguments);
    EXPECT_TRUE(exited(reply, 2));
    EXPECT_THAT(reply.errors, HasSubstr(hint));
  }
}

TEST_F(Commands, ASkipIsNoPassUnlessAllowed) {
  env["CUDA_VISIBLE_DEVICES"] = "";
  const Reply reply = run_scenario("cluster: {device: cuda}");
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_EQ(reply.result()["verdict"], "skipped");
  EXPECT_TRUE(exited(run_scenario("cluster: {device: cuda}", {"--allow-skips"}), 0));
}

TEST_F(Commands, AMistypedWorkloadIsNoSkip) {
  env["STRESSRIG_WORKLOAD"] = scratch.path() / "absent";
  EXPECT_TRUE(exited(stressrig({"run", "healthy", "--allow-skips"}), 2));
}

TEST_F(Commands, EachHasHelpWithAnExample) {
  for (const std::string command : {"run", "replay", "watch", "explain", "diff", "report", "lint",
                                    "list", "schema", "doctor"}) {
    const Reply reply = stressrig({command, "--help"});
    EXPECT_TRUE(exited(reply, 0));
    EXPECT_THAT(reply.output, ContainsRegex("Example:\n *stressrig " + command));
  }
}

TEST_F(Commands, JsonIsOneDocument) {
  EXPECT_EQ(stressrig({"list", "--json"}).json()["faults"][0]["name"], "memory_pressure");
  EXPECT_EQ(stressrig({"lint", "--json", "leak_table"}).json()["files"][0]["runs"], 4);
  EXPECT_EQ(stressrig({"doctor", "--json"}).json()["nodes"][0]["no_workload"], nullptr);
  EXPECT_EQ(stressrig({"schema"}).json()["properties"]["seed"]["default"], 1);
  EXPECT_EQ(stressrig({"run", "--json", "nothing"}).json()["runs"].size(), 0U);
  EXPECT_TRUE(stressrig({"run", "--json"}).json()["error"].is_string());
}

TEST_F(Commands, RunTellsTheStoryInOrder) {
  const Reply reply = stressrig({"run", "ddp_peer_oom"});
  size_t at = 0;
  for (const char* part :
       {"injected memory_pressure at step 12",
        "was killed by SIGKILL after 12 steps, with no error message", "(peer_disconnected)",
        "host_oom on rank 1", "counted an OOM kill", "PASS", "results/runs/ddp_peer_oom/"}) {
    at = reply.output.find(part, at);
    ASSERT_NE(at, std::string::npos) << part << " is missing or out of place in\n" << reply.output;
  }
  EXPECT_THAT(reply.output + reply.errors, Not(HasSubstr("\x1b")));
}

TEST_F(Commands, ATerminalShowsEachRankLive) {
  const Fd terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  ASSERT_EQ(unlockpt(terminal.get()), 0);
  const fs::path device = ptsname(terminal.get());
  before_exec = [&] { dup2(open_file(device, O_WRONLY | O_NOCTTY).get(), STDERR_FILENO); };
  env = {{"TERM", "xterm"}, {"NO_COLOR", "1"}};
  Running job = start_scenario("workload: {step_time: 20ms}");
  std::string shown;
  while (read_some(terminal.get(), shown) == ReadState::got_data) {
  }
  EXPECT_TRUE(exited(job.finish(), 0));
  EXPECT_THAT(shown, AllOf(ContainsRegex(R"(rank 1 +\[#+\.+\] step)"), HasSubstr("\x1b[2A"),
                           Not(HasSubstr("\x1b[0m"))));
}

TEST_F(Commands, PathsMayHoldSpacesAndAccents) {
  const fs::path file = scratch.write("mes scénarios/tué: 1.yaml", kKill);
  const Reply reply =
      stressrig({"run", "--json", file.parent_path(), "--out", scratch.path() / "résultats ici",
                 "--work-dir", scratch.path() / "tra vail [é]"});
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.result()["fingerprint"], run_scenario(kKill).result()["fingerprint"]);
  EXPECT_TRUE(
      exited(stressrig({"run", "flaky_read", "--work-dir", scratch.path() / "tra vail [é]"}), 0));
  EXPECT_TRUE(fs::is_empty(scratch.path() / "tra vail [é]"));
}

TEST_F(Commands, ReplayRepeatsRandomChoicesAndNoticesAChange) {
  Running first = start_scenario("faults: [{kind: kill, target: {rank: random}, at: {step: 3}}]");
  ASSERT_TRUE(exited(first.finish(), 0));
  const Reply same = stressrig({"replay", "--json", first.run_folder()});
  EXPECT_TRUE(exited(same, 0));
  EXPECT_EQ(same.json()["replay"]["same"], true);

  replace_file(first.run_folder() / "plan.yaml",
               "faults: [{kind: kill, signal: HUP, at: {step: 3}}]");
  const Reply changed = stressrig({"replay", "--json", first.run_folder()});
  EXPECT_TRUE(exited(changed, 1));
  EXPECT_EQ(changed.json()["replay"]["same"], false);
}

TEST_F(Commands, RunsStoredInFormat1Replay) {
  EXPECT_TRUE(exited(stressrig({"replay", source_dir() / "tests/data/format-1/ddp_peer_oom"}), 0));
  EXPECT_TRUE(
      exited(stressrig({"replay", source_dir() / "tests/data/format-1/checkpoint_fallback"}), 0));
}

TEST_F(Commands, AFloodOfOutputIsCappedAndItsEndKept) {
  use_victim("floods");
  Running job = start_scenario("cluster: {ranks_per_node: 1}");
  const Reply reply = job.finish();
  EXPECT_TRUE(exited(reply, 1));
  const std::string log = read_file(job.run_folder() / "logs/attempt-1/rank-0.log");
  EXPECT_LT(log.size(), 20U << 20);
  EXPECT_NE(log.find("lines dropped here"), std::string::npos);
  EXPECT_THAT(reply.errors, AllOf(HasSubstr("the last words"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace stressrig::test
