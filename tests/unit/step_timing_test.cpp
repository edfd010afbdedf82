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

TEST_F(StepTiming, ASlowRankDoesNotExplainALaterError) {
  start(2);
  train(18, [](int rank, StepReport& report) { report.waiting -= rank * 20ms; });
  ASSERT_EQ(verdict(), "straggler on 1");
  job.exits(1, 1);
  EXPECT_EQ(verdict(), "app_error on 1");
}

TEST_F(StepTiming, RanksThatNobodyWaitsForAreNoStragglers) {
  start(4);
  train(40, [](int rank, StepReport& report) {
    report.total = rank < 2 ? 50ms : 100ms;
    report.waiting = 2ms;
  });
  EXPECT_EQ(verdict(), "none");
}

TEST_F(StepTiming, AStageIsComparedWithItsOwnPast) {
  start(3);
  const auto pipeline = [](Duration middle) {
    return [=](int rank, StepReport& report) {
      report.collectives = 0;
      report.stage = rank + 1;
      report.waiting -= rank == 2 ? 30ms : rank == 1 ? middle : 0ms;
    };
  };
  train(60, pipeline(0ms));
  EXPECT_EQ(verdict(), "none") << "the last stage has more work by design";
  train(60, pipeline(20ms));
  EXPECT_EQ(verdict(), "none") << "the middle stage is not yet the slowest";
  train(20, pipeline(60ms));
  EXPECT_EQ(verdict(), "straggler on 1");
}

TEST_F(StepTiming, PausesCountOnlyIfTheyStayOnOneRank) {
  for (const bool moves : {true, false}) {
    analysis = {};
    start(3);
    train(96, [&](int rank, StepReport& report) {
      if (report.step % 4 != 0) return;
      report.total += 300ms;
      if (rank != (moves ? report.step / 4 % 3 : 2)) report.waiting += 300ms;
    });
    EXPECT_EQ(verdict(), moves ? "none" : "straggler on 2");
  }
}

TEST_F(StepTiming, OnNcclOnlyADelayThatOutlastsTheDeviceCounts) {
  for (const Duration delay : {15ms, 60ms}) {
    analysis = {};
    start(2);
    train(30, [&](int rank, StepReport& report) {
      report.enqueued = true;
      report.device = report.waiting -= rank * delay;
    });
    EXPECT_EQ(verdict(), delay < 20ms ? "none" : "straggler on 1");
  }
}

TEST_F(StepTiming, OnNcclARankThatAloneReadsItsLossMakesNoOtherLookSlow) {
  start(2);
  train(40, [](int rank, StepReport& report) {
    report.enqueued = true;
    report.device = report.waiting = rank == 0 ? 80ms : 0ms;
  });
  EXPECT_EQ(verdict(), "none");
}

TEST_F(StepTiming, AGroupWhoseMembersAllIssueFewerCollectivesIsHealthy) {
  start(4);
  const auto rows = [](int64_t upper, int64_t last) {
    return [=](int rank, StepReport& report) {
      report.collectives = rank < 2 ? upper : rank == 3 ? last : 2;
      report.groups = {{rank < 2 ? "upper" : "lower", report.collectives}};
    };
  };
  train(5, rows(2, 2));
  train(5, rows(1, 2));
  EXPECT_EQ(verdict(), "none");
  train(1, rows(1, 1));
  EXPECT_EQ(verdict(), "collective_mismatch on 3");
}

TEST_F(StepTiming, ReplicasOfOneDdpGroupMustAgreeFromTheStart) {
  start(2);
  for (const int rank : {0, 1}) job.add(rank, JobNote{"ddp_group", "0"});
  train(1, [](int rank, StepReport& report) { report.digest = std::to_string(rank); });
  EXPECT_EQ(verdict(), "silent_corruption");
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

TEST_F(StepTiming, MemoryThatAllRanksFillFarBelowTheLimitIsACache) {
  for (const int growing : {2, 1}) {
    analysis = {};
    step = 0;
    start(2);
    for (const int rank : {0, 1}) job.add(rank, ResourceLimits{.memory = kMiB * 16'000});
    train(40, [&](int rank, StepReport& report) {
      const int64_t kept = rank < growing ? 4 * report.step : 0;
      job.add(rank, Sample{.step = report.step, .memory = kMiB * (100 + kept)});
    });
    job.exits(0, 0);
    EXPECT_EQ(verdict(), growing == 2 ? "none" : "memory_leak on 0");
  }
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
