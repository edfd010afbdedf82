#include "harness/commands/run/judge/judge.h"

#include <gtest/gtest.h>

#include <csignal>

#include "harness/scenario/load.h"
#include "tests/support/scratch.h"
#include "tests/unit/stream.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

class Judge : public testing::Test {
 protected:
  RunResult judged(const std::string& scenario) {
    return judge(load_plans(scratch.write("s.yaml", scenario)).at(0), history, faults);
  }

  /// Of a run in which rank 1 was to be killed.
  RunResult expecting(const std::string& expect) {
    return judged("faults: [{kind: kill, target: {rank: 1}}]\nexpect: " + expect);
  }

  void kill_rank_1(FaultState state = FaultState::fired) {
    faults.push_back({FaultRecord{.kind = "kill", .rank = 1, .state = state}});
    job.dies(1, SIGKILL);
    job.loses_its_peer(0);
  }

  test::Scratch scratch;
  History history;
  FaultJournal faults;
  test::Stream job{history.analysis};
};

TEST_F(Judge, EachExpectationCanHoldAndFail) {
  kill_rank_1();
  const std::vector<std::pair<std::string, std::string>> right_and_wrong{
      {"{outcome: [hung, failed]}", "{outcome: completed}"},
      {"{ranks: {1: {signal: 9}}}", "{ranks: {1: {signal: TERM}}}"},
      {"{ranks: {0: {exit_code: 1}}}", "{ranks: {1: {exit_code: 0}}}"},
      {"{ranks: {1: {symptom: none}}}", "{ranks: {0: {symptom: none}}}"},
      {"{ranks: {0: [{signal: ABRT}, {symptom: peer_disconnected}]}}",
       "{ranks: {0: [{signal: ABRT}, {steps: 4}]}}"},
      {"{diagnosis: {rank: 1}}", "{diagnosis: {rank: 0}}"},
      {"{diagnosis: {process: trainer}}", "{diagnosis: none}"},
      {"{diagnosis: {within: 1ms}}", "{diagnosis: {within: 999us}}"},
      {"{diagnosis: {chain: [process_killed]}}",
       "{diagnosis: {chain: [process_killed, ipc_broken]}}"},
      {"{findings: [{detector: signal, rank: 1}]}", "{findings: [{detector: oom, rank: 1}]}"},
  };
  for (const auto& [right, wrong] : right_and_wrong) {
    EXPECT_EQ(expecting(right).verdict, Verdict::pass) << right;
    EXPECT_EQ(expecting(wrong).verdict, Verdict::fail) << wrong;
  }
}

TEST_F(Judge, AFaultWithoutEvidenceIsInconclusive) {
  kill_rank_1(FaultState::injected);
  const RunResult result = expecting("{outcome: failed}");
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_TRUE(result.checks.empty());
}

TEST_F(Judge, ALimitThatWasNeverSetIsInconclusive) {
  kill_rank_1();
  EXPECT_EQ(
      judged("cluster: {limits: {memory: {headroom: 1GiB}}}\nexpect: {outcome: failed}").verdict,
      Verdict::inconclusive);
}

TEST_F(Judge, AScenarioThatExpectsNothingMustComplete) {
  job.exits(0, 0);
  job.exits(1, 1);
  EXPECT_EQ(judged("seed: 1").verdict, Verdict::fail);
}

TEST_F(Judge, TheFingerprintIgnoresSurvivorsAndMechanisms) {
  kill_rank_1();
  const auto first = expecting("{}").fingerprint;

  history = {};
  faults.clear();
  faults.push_back(
      {FaultRecord{.rank = 1, .state = FaultState::fired, .time = 1us, .mechanism = "other"}});
  job.says(0, "Timed out waiting");
  job.dies(0, SIGABRT);
  History otherwise = history;
  job.dies(1, SIGKILL);
  EXPECT_EQ(expecting("{}").fingerprint, first);

  history = std::move(otherwise);
  job.dies(1, SIGTERM);
  EXPECT_NE(expecting("{}").fingerprint, first);
}

}  // namespace
}  // namespace stressrig
