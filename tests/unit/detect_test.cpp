#include <gmock/gmock.h>

#include <csignal>
#include <functional>
#include <random>

#include "harness/diagnose/diagnosis.h"
#include "harness/diagnose/signatures/symptoms.h"
#include "tests/unit/stream.h"

namespace stressrig {
namespace {

TEST(Symptoms, AreClassesNotWording) {
  EXPECT_EQ(classify_line("[rank0]: Read error [10.0.0.2]:1: Connection reset by peer"),
            Symptom::peer_disconnected);
  EXPECT_EQ(classify_line("[gloo/transport/tcp/pair.cc:1] writev: Broken pipe"),
            Symptom::peer_disconnected);
  EXPECT_EQ(classify_line("BrokenPipeError: [Errno 32] Broken pipe"), Symptom::broken_pipe);
  EXPECT_EQ(classify_line("\xff\x1b[31mOSError: [Errno 5] Input/output error"), Symptom::io_error);
  EXPECT_EQ(classify_line("epoch 3 loss nan"), std::nullopt);
}

class Detect : public testing::Test {
 protected:
  std::string verdict() const {
    const auto diagnosis = diagnose(analysis);
    if (!diagnosis) return "none";
    return join(name_each(diagnosis->chain), " > ") +
           (diagnosis->rank ? " on " + std::to_string(*diagnosis->rank) : "");
  }

  /// 100 planned epochs of 4 steps under a ceiling of 1 GiB, of which `epochs` are run.
  void train(int64_t epochs, const std::function<Bytes(int64_t epoch)>& memory) {
    job.add(0, ResourceLimits{.memory = kGiB});
    for (int64_t epoch = 1; epoch <= epochs; ++epoch) {
      job.add(0, Progress{.step = epoch * 4, .epoch = epoch, .planned_steps = 400});
      job.add(
          0,
          Sample{.step = epoch * 4, .epoch = epoch, .at_epoch_end = true, .memory = memory(epoch)});
    }
  }

  Analysis analysis;
  test::Stream job{analysis};
};

TEST_F(Detect, ASurvivorSeenFirstIsNotBlamed) {
  job.loses_its_peer(0);
  job.add(1, OomKill{});
  job.dies(1, SIGKILL);
  EXPECT_EQ(verdict(), "host_oom on 1");
}

TEST_F(Detect, ALaunchersExceptionOutranksItsOwnKillInEitherOrder) {
  for (const bool is_exit_first : {true, false}) {
    analysis = {};
    const ProcessExit killed{.pid = 2, .status = {.signal = Signal{SIGTERM}}, .signalled_by = 1};
    job.add(0, ProcessStart{.pid = 2});
    if (is_exit_first) job.add(0, killed);
    job.add(std::nullopt, Quit{1, Role::launcher, "RuntimeError: a cell has failed"});
    if (!is_exit_first) job.add(0, killed);
    job.add(std::nullopt, ProcessExit{.pid = 1, .process = Role::launcher, .status = {.code = 1}});
    EXPECT_EQ(verdict(), "app_error") << is_exit_first;
  }
}

TEST_F(Detect, ASurvivorThatAbortsIsNotBlamed) {
  job.says(0, "what():  Connection reset by peer");
  job.dies(0, SIGABRT);
  job.dies(1, SIGSEGV);
  EXPECT_EQ(verdict(), "process_crash on 1");
}

TEST_F(Detect, ASurvivorKilledByItsWriteToTheDeadIsNotBlamed) {
  job.dies(0, SIGPIPE);
  EXPECT_EQ(verdict(), "ipc_broken on 0");
  job.says(3, "Broken pipe");
  job.exits(3, 1);
  EXPECT_EQ(verdict(), "ipc_broken on 3");
  EXPECT_TRUE(diagnose(analysis).value().summary.ends_with("Rank 0 only lost a peer."));
}

TEST_F(Detect, AnotherRanksOomKillExplainsNothing) {
  job.add(0, OomKill{});
  job.dies(1, SIGKILL);
  EXPECT_EQ(verdict(), "process_killed on 1");
}

TEST_F(Detect, ADeadLoaderComesBeforeItsBrokenPipeWhicheverIsSeenFirst) {
  job.says(0, "Broken pipe");
  job.exits(0, 1);
  job.dies(0, SIGHUP, Role::loader_manager);
  EXPECT_EQ(verdict(), "hangup > ipc_broken on 0");
}

TEST_F(Detect, WhatTheHarnessEndedIsNotBlamed) {
  job.add(0, ProcessExit{.status = {.signal = Signal{SIGKILL}}, .ended_by_harness = true});
  EXPECT_EQ(verdict(), "none");
}

TEST_F(Detect, OnlyComplaintsLeaveItUndetermined) {
  job.loses_its_peer(0);
  job.loses_its_peer(1);
  EXPECT_EQ(verdict(), "undetermined");
}

TEST_F(Detect, AnErrorLongAgoDoesNotExplainAnExit) {
  job.says(0, "retrying after Input/output error");
  job.add(0, Progress{.step = 50});
  job.exits(0, 1);
  EXPECT_EQ(verdict(), "app_error on 0");
}

TEST_F(Detect, AnErrorOnATerminalIsNoStorageError) {
  job.add(0, FailedCall{.call = "read", .error = "EIO", .path = "/dev/pts/3"});
  EXPECT_EQ(verdict(), "none");
  job.add(0, FailedCall{.call = "read", .error = "EIO", .path = "/data/a.jpg"});
  EXPECT_EQ(verdict(), "storage_error on 0");
}

TEST_F(Detect, AnExceptionCountsThoughTheLauncherEndsItsRankFirst) {
  job.add(1, Quit{.error = "ValueError: no"});
  job.says(1, "Connection reset by peer");
  job.loses_its_peer(0);
  job.add(1, ProcessExit{.status = {.signal = Signal{SIGTERM}}, .signalled_by = 7});
  EXPECT_EQ(verdict(), "app_error on 1");
}

TEST_F(Detect, ASignalFromTheJobIsACauseOnlyIfNothingFailedBefore) {
  const ProcessExit ended{.status = {.signal = Signal{SIGTERM}}, .signalled_by = 7};
  job.add(1, ended);
  job.add(0, ended);
  EXPECT_EQ(verdict(), "process_killed on 1");
  EXPECT_EQ(analysis.findings().size(), 1U);
}

TEST_F(Detect, ARankThatKillsItselfIsBlamedThoughItIsMissedFirst) {
  job.add(0, Quit{.error = "RuntimeError: Connection closed by peer"});
  job.add(1, ProcessExit{.pid = 9, .status = {.signal = Signal{SIGKILL}}, .signalled_by = 9});
  job.exits(0, 1);
  EXPECT_EQ(verdict(), "process_killed on 1");
}

TEST_F(Detect, ALeakDoesNotExplainAnUnrelatedException) {
  train(38, [](int64_t epoch) { return kMiB * (224 + (20 * epoch)); });
  job.add(0, Quit{.error = "KeyError: 'label'"});
  job.exits(0, 1);
  EXPECT_EQ(verdict(), "app_error on 0");
}

TEST_F(Detect, ARankThatLeftEarlyIsBlamedInEitherOrder) {
  job.loses_its_peer(0);
  job.exits(1, 0);
  EXPECT_EQ(verdict(), "app_error on 1");
  analysis = {};
  job.exits(1, 0);
  EXPECT_EQ(verdict(), "none");
  job.loses_its_peer(0);
  EXPECT_EQ(verdict(), "app_error on 1");
  job.dies(2, SIGSEGV);
  EXPECT_EQ(verdict(), "process_crash on 2");
}

TEST_F(Detect, AWorkerThatDiedLongAgoDoesNotExplainTheEnd) {
  job.dies(0, SIGKILL, Role::loader_worker);
  job.add(0, Progress{.step = 5000});
  job.dies(0, SIGSEGV);
  EXPECT_EQ(verdict(), "process_crash on 0");
}

TEST_F(Detect, ALeakIsForecastByAThirdOfTheWay) {
  train(13, [](int64_t epoch) { return kMiB * (224 + (20 * epoch)); });
  ASSERT_EQ(analysis.findings().size(), 1U);
  EXPECT_EQ(analysis.findings()[0].forecast.value().epoch, 40);
}

TEST_F(Detect, ALeakDoesNotExplainACrashLongBeforeItsForecast) {
  train(13, [](int64_t epoch) { return kMiB * (224 + (20 * epoch)); });
  ASSERT_EQ(analysis.findings().size(), 1U);
  job.dies(0, SIGSEGV);
  EXPECT_EQ(verdict(), "process_crash on 0");
}

TEST_F(Detect, ALeakWithoutStepsCountsThoughItStallsAtTheLimit) {
  job.add(0, ResourceLimits{.memory = kGiB});
  for (int64_t sample = 0; sample < 2000; ++sample) {
    job.add(0, Sample{.memory = std::min(kMiB * (200 + sample), kGiB)});
  }
  job.add(0, Quit{.error = "MemoryError"});
  job.exits(0, 1);
  EXPECT_THAT(verdict(), testing::StartsWith("memory_leak > "));
}

TEST_F(Detect, AForecastThatIsOutlivedStaysAnAlarmButIsNoDiagnosis) {
  train(100, [](int64_t epoch) { return kMiB * (224 + (20 * std::min<int64_t>(epoch, 13))); });
  job.exits(0, 0);
  EXPECT_EQ(analysis.findings().size(), 1U);
  EXPECT_EQ(verdict(), "none");
}

TEST_F(Detect, ACacheThatTakesAFifthOfTheRoomIsNoAlarm) {
  train(100, [](int64_t epoch) { return kMiB * (224 + (20 * std::min<int64_t>(epoch, 8))); });
  job.exits(0, 0);
  EXPECT_EQ(analysis.findings().size(), 0U);
}

TEST_F(Detect, AJobThatEndsWhileItWarmsUpHasNoLeak) {
  train(7, [](int64_t epoch) { return kMiB * (218 + (6 * epoch)); });
  job.exits(0, 0);
  EXPECT_EQ(analysis.findings().size(), 0U);
  EXPECT_EQ(analysis.notices().size(), 1U);
}

TEST_F(Detect, OneJumpIsNoLeak) {
  train(100, [](int64_t epoch) { return kMiB * (epoch < 20 ? 200 : 900); });
  job.exits(0, 0);
  EXPECT_EQ(verdict(), "none");
}

TEST_F(Detect, NoiseIsNoLeak) {
  std::mt19937 noise(1);
  train(100, [&](int64_t) { return kMiB * static_cast<int64_t>(400 + (noise() % 40)); });
  job.exits(0, 0);
  EXPECT_EQ(verdict(), "none");
}

}  // namespace
}  // namespace stressrig
