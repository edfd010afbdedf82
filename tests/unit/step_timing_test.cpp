// The detectors that compare ranks, on made-up observations.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "harness/diagnose/diagnosis.h"
#include "tests/unit/stream.h"

namespace stressrig::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class StepTiming : public testing::Test {
 protected:
  void start(int count) {
    ranks = count;
    for (int rank = 0; rank < ranks; ++rank) {
      job.add(rank, ProcessStart{.pid = 100 + rank});
      job.add(rank, JobNote{"world_size", std::to_string(ranks)});
    }
  }

  /// Steps of 100 ms, of which each rank computes for 20 unless `change` says otherwise.
  void train(
      int steps, const std::function<void(int, StepReport&)>& change = [](int, StepReport&) {}) {
    for (int i = 0; i < steps; ++i) {
      ++step;
      for (int rank = 0; rank < ranks; ++rank) {
        StepReport report{.step = step, .total = 100ms, .waiting = 80ms, .collectives = 1};
        change(rank, report);
        job.add(rank, report);
      }
    }
  }

  /// The others wait in an all-reduce, and rank 1 does what `change` says.
  void stall(Duration length, const std::function<void(Activity&)>& change,
             std::optional<bool> told = true) {
    for (Duration still = 400ms; still <= length; still += 200ms) {
      for (int rank = 0; rank < ranks; ++rank) {
        Activity activity{.step = step,
                          .phase = Phase::backward,
                          .still = still,
                          .usual_step = 100ms,
                          .collectives = 1,
                          .collective = "all_reduce",
                          .waiting = told,
                          .interval = 200ms};
        // NCCL's waiters spin.
        if (!told && rank != 1) activity.cpu = 200ms;
        if (rank == 1) change(activity);
        job.add(rank, activity);
      }
    }
  }

  static void outside(Activity& activity) {
    activity.phase = Phase::forward;
    activity.collectives = 0;
    if (activity.waiting) activity.waiting = false;
  }

  std::string verdict() const {
    const auto diagnosis = diagnose(analysis);
    if (!diagnosis) return "none";
    return join(name_each(diagnosis->chain), " > ") +
           (diagnosis->rank ? fmt::format(" on {}", *diagnosis->rank) : "");
  }

  Analysis analysis;
  Stream job{analysis};
  int ranks = 0;
  int64_t step = 0;
};

TEST_F(StepTiming, TheIdleRankOutsideTheCollectiveIsHung) {
  for (const std::optional<bool> told : {std::optional(true), std::optional<bool>()}) {
    analysis = {};
    start(3);
    train(5);
    stall(1s, outside, told);
    EXPECT_EQ(verdict(), "none");
    stall(2s, outside, told);
    EXPECT_EQ(verdict(), "hang on 1");
    EXPECT_EQ(analysis.findings().size(), 1U);
  }
}

TEST_F(StepTiming, AnySignOfLifeOrAnExcuseMakesItANoticeUntilTheTimeout) {
  const std::vector<std::function<void(Activity&)>> signs{
      [](Activity& rank) { rank.cpu = 100ms; }, [](Activity& rank) { rank.io_bytes = 20; },
      [](Activity& rank) { rank.gpu_busy = true; },
      [](Activity& rank) { rank.phase = Phase::checkpoint; },
      [](Activity& rank) { rank.usual_step.reset(); }};
  for (const auto& sign : signs) {
    for (const Duration length : {59s, 61s}) {
      analysis = {};
      start(2);
      train(5);
      stall(length, [&](Activity& rank) {
        outside(rank);
        sign(rank);
      });
      EXPECT_EQ(verdict(), length < 60s ? "none" : "hang on 1");
      EXPECT_EQ(analysis.notices().size(), 1U);
    }
  }
}

TEST_F(StepTiming, LongStepsGetLongerPatience) {
  start(2);
  train(5);
  const auto slow = [](Activity& rank) {
    outside(rank);
    rank.usual_step = 1s;
  };
  stall(5s, slow);
  EXPECT_EQ(verdict(), "none");
  stall(10s, slow);
  EXPECT_EQ(verdict(), "hang on 1");
}

TEST_F(StepTiming, AStoppedRankIsTheCulpritInsideACollectiveToo) {
  start(3);
  train(5);
  stall(2s, [](Activity& rank) { rank.stopped = Role::trainer; });
  EXPECT_EQ(verdict(), "hang on 1");
}

TEST_F(StepTiming, WhereAllWaitAlikeTheCandidatesAreListed) {
  start(3);
  train(5);
  stall(2s, [](Activity&) {});
  EXPECT_EQ(verdict(), "undetermined");
  EXPECT_THAT(diagnose(analysis).value().candidates,
              ElementsAre(Cause::collective_mismatch, Cause::network));
}

TEST_F(StepTiming, TheRankInAnotherCollectiveIsNamed) {
  start(3);
  train(5);
  stall(2s, [](Activity& rank) { rank.collective = "barrier"; });
  EXPECT_EQ(verdict(), "collective_mismatch > hang on 1");
}

TEST_F(StepTiming, AHangComesBeforeTheTimeoutsAndKillsThatEndIt) {
  start(2);
  train(5);
  stall(2s, outside);
  job.says(0, "Timed out waiting 1800000ms for recv operation to complete");
  job.exits(0, 1);
  EXPECT_EQ(verdict(), "hang on 1");
  job.dies(1, SIGKILL);
  EXPECT_EQ(verdict(), "hang > process_killed on 1");
}

TEST_F(StepTiming, AHangThatPassedAndASlowRankDoNotExplainALaterError) {
  start(2);
  train(5);
  stall(2s, outside);
  train(18, [](int rank, StepReport& report) { report.waiting -= rank * 20ms; });
  ASSERT_EQ(analysis.findings().size(), 2U);
  job.exits(1, 1);
  EXPECT_EQ(verdict(), "app_error on 1");
}

TEST_F(StepTiming, SurvivorsThatAreStuckAreNotHung) {
  start(2);
  train(5);
  job.dies(0, SIGKILL);
  stall(3s, outside);
  EXPECT_EQ(analysis.findings().size(), 1U);
}

TEST_F(StepTiming, ARankAtOneAndAHalfTimesIsFoundWithinTwentySteps) {
  start(4);
  train(30);
  train(20, [](int rank, StepReport& report) { report.waiting -= rank == 2 ? 10ms : 0ms; });
  EXPECT_EQ(verdict(), "straggler on 2");
}

TEST_F(StepTiming, ContentionCountsOnlyWhereItIsOneRanks) {
  for (const Duration on_others : {150ms, 10ms}) {
    start(2);
    for (int i = 0; i < 10; ++i) {
      job.add(0, CpuUse{200ms, 30ms, on_others});
      job.add(1, CpuUse{200ms, 30ms, 170ms});
    }
    EXPECT_EQ(verdict(), on_others > 100ms ? "none" : "straggler on 1");
  }
}

TEST_F(StepTiming, ALeakGoesBeforeTheSlownessThatItCauses) {
  start(2);
  train(40, [&](int rank, StepReport& report) {
    report.waiting -= rank * 20ms;
    job.add(rank, Sample{.step = report.step, .memory = kMiB * (100 + (rank * 4 * report.step))});
  });
  job.exits(1, 0);
  EXPECT_EQ(verdict(), "memory_leak > straggler on 1");
}

TEST_F(StepTiming, AMomentOfSlownessIsTakenBackAndOnABusyMachineNeverRaised) {
  for (const Duration queued : {0ms, 3ms}) {
    analysis = {};
    start(2);
    const auto quick = [&](Duration delay) {
      return [=](int rank, StepReport& report) {
        report = {.step = report.step,
                  .total = 20ms,
                  .waiting = 12ms - (rank * delay),
                  .queued = queued,
                  .collectives = 1};
      };
    };
    train(20, quick(6ms));
    EXPECT_EQ(verdict(), queued > 0ms ? "none" : "straggler on 1");
    train(5, quick(0ms));
    EXPECT_EQ(verdict(), "none");
    train(55, quick(6ms));
    train(50, quick(0ms));
    EXPECT_EQ(verdict(), "straggler on 1");
  }
}

TEST_F(StepTiming, UnevenStepsAreNoStraggler) {
  start(2);
  std::mt19937 rng(1);  // NOLINT(cert-*)
  train(5000, [&](int, StepReport& report) { report.waiting -= 10ms * (rng() % 4); });
  EXPECT_EQ(verdict(), "none");
}

TEST_F(StepTiming, AWaitForDataIsStorageOnlyIfReadsAreSlow) {
  for (const bool reads : {true, false}) {
    analysis = {};
    start(2);
    train(40, [&](int rank, StepReport& report) {
      report.data = rank * 40ms;
      report.waiting -= report.data;
      report.reading = reads ? report.data : 0ms;
    });
    EXPECT_EQ(verdict(), reads ? "storage_error on 1" : "straggler on 1");
    EXPECT_EQ(analysis.findings().size(), 1U);
  }
}

TEST_F(StepTiming, AJobThatWasAlwaysBoundByStorageGetsANotice) {
  start(2);
  train(100, [](int, StepReport& report) { report.data = report.reading = 15ms; });
  EXPECT_EQ(verdict(), "none");
  EXPECT_EQ(analysis.notices().size(), 2U);
}

TEST_F(StepTiming, AnExtraCollectiveMayBeInAGroupOfItsOwn) {
  start(3);
  train(5);
  train(1, [](int rank, StepReport& report) { report.collectives += rank > 0 ? 1 : 0; });
  train(5);
  EXPECT_EQ(verdict(), "none");
  train(1, [](int rank, StepReport& report) { report.collectives -= rank == 2 ? 1 : 0; });
  EXPECT_EQ(verdict(), "collective_mismatch on 2");
}

TEST_F(StepTiming, AnOverflowThatPassesIsNoFindingAndNoOrigin) {
  start(2);
  const auto bad = [](int on, NonFinite what) {
    return [=](int rank, StepReport& report) {
      if (on < 0 || rank == on) report.non_finite = what;
    };
  };
  train(2, bad(0, NonFinite::loss));
  train(5);
  EXPECT_EQ(verdict(), "none");
  train(1, bad(1, NonFinite::gradient));
  train(3, bad(-1, NonFinite::loss));
  EXPECT_EQ(verdict(), "numeric on 1");
}

TEST_F(StepTiming, DigestsNameAReplicaOnlyByMajority) {
  const auto digests = [&](const std::string& before, const std::string& after) {
    analysis = {};
    start(static_cast<int>(before.size()));
    for (const std::string& each : {before, after, after}) {
      train(1, [&](int rank, StepReport& report) {
        report.digest = each.substr(static_cast<size_t>(rank), 1);
      });
    }
    return verdict();
  };
  EXPECT_EQ(digests("aaa", "bcb"), "silent_corruption on 1");
  EXPECT_EQ(digests("aa", "bc"), "silent_corruption");
  EXPECT_EQ(digests("abc", "def"), "none");
  EXPECT_EQ(digests("abab", "cdcd"), "none");
  EXPECT_EQ(digests("ababab", "cdcdce"), "silent_corruption on 5");
}

TEST_F(StepTiming, OneSigtermIsAKillAndSeveralAreAPreemption) {
  start(2);
  job.dies(1, SIGTERM, Role::loader_worker);
  EXPECT_EQ(verdict(), "process_killed on 1");
  job.dies(1, SIGTERM);
  EXPECT_EQ(verdict(), "preemption on 1");
  EXPECT_EQ(analysis.findings().size(), 1U);
}

TEST_F(StepTiming, TheNetworkIsBlamedOnlyIfEveryRankWasSeenAlive) {
  start(2);
  job.loses_its_peer(0);
  EXPECT_EQ(verdict(), "undetermined");
  job.loses_its_peer(1);
  EXPECT_EQ(verdict(), "network");
  analysis = {};
  start(2);
  job.add(0, JobNote{"world_size", "4"});
  job.loses_its_peer(0);
  job.loses_its_peer(1);
  EXPECT_EQ(verdict(), "undetermined");
}

}  // namespace
}  // namespace stressrig::test
