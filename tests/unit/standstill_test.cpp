// The detectors of hangs and mismatches, on made-up observations.

#include <gmock/gmock.h>

#include <csignal>

#include "core/rank_list.h"
#include "harness/diagnose/diagnosis.h"
#include "tests/unit/stream.h"

namespace stressrig::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Standstills : public testing::Test {
 protected:
  void start(int count) {
    analysis = {};
    ranks = count;
    for (int rank = 0; rank < ranks; ++rank) {
      job.add(rank, ProcessStart{.pid = 100 + rank});
      job.add(rank, JobNote{"world_size", std::to_string(ranks)});
    }
    take_step();
  }

  void take_step() {
    ++step;
    for (int rank = 0; rank < ranks; ++rank) {
      job.add(rank, StepReport{.step = step, .total = 100ms});
    }
  }

  /// After five all-reduces, each rank has this operation pending. Empty stands for none.
  void issue(const std::vector<std::string>& pending, bool enqueues = false) {
    for (int rank = 0; rank < ranks; ++rank) {
      const std::string& name = pending.at(static_cast<size_t>(rank));
      OperationHistory history{.groups = {{"0", "world", "0-" + std::to_string(ranks - 1),
                                           name.empty() ? 5 : 6, enqueues}},
                               .forms = {{0, "all_reduce"}, {0, name}},
                               .recent = {0, 0, 0, 0, 0}};
      if (!name.empty()) history.recent.push_back(name == "all_reduce" ? 0 : 1);
      if (!name.empty() && !enqueues) history.pending = {5};
      job.add(rank, history);
    }
  }

  /// Rank 1 does what `change` says, and the others wait.
  void stall(Duration length, const std::function<void(Activity&)>& change = [](Activity&) {}) {
    for (Duration still = 400ms; still <= length; still += 200ms) {
      for (int rank = 0; rank < ranks; ++rank) {
        Activity activity{.step = step,
                          .still = still,
                          .usual_step = 100ms,
                          .interval = 200ms,
                          .thread = TrainingThread{waiters}};
        if (waiters == ThreadState::running) activity.cpu = 200ms;
        if (rank == 1) change(activity);
        job.add(rank, activity);
      }
    }
  }

  static auto in_state(ThreadState state) {
    return [=](Activity& rank) {
      rank.thread = {state, "in flock() on /data/cache.lock", "train.py:42 in load"};
      rank.cpu = state == ThreadState::running ? 200ms : 0ms;
    };
  }

  /// "hang > process_killed on rank 1".
  std::string verdict() const {
    const auto diagnosis = diagnose(analysis);
    if (!diagnosis) return "none";
    return join(name_each(diagnosis->chain), " > ") +
           (diagnosis->rank ? " on " + list_ranks(diagnosis->ranks) : "");
  }

  Analysis analysis;
  Stream job{analysis};
  int ranks = 0;
  int64_t step = 0;
  ThreadState waiters = ThreadState::locked;
};

TEST_F(Standstills, ADeadlockedRankThatOthersWaitForIsHungWithinTwoSeconds) {
  for (const bool enqueues : {false, true}) {
    start(3);
    issue({"all_reduce", "", "all_reduce"}, enqueues);
    stall(1s, in_state(ThreadState::deadlocked));
    EXPECT_EQ(verdict(), "none");
    stall(2s, in_state(ThreadState::deadlocked));
    EXPECT_EQ(verdict(), "hang on rank 1");
    EXPECT_EQ(analysis.findings().size(), 1U);
  }
}

TEST_F(Standstills, AnyOtherWaitIsANoticeUntilTheTimeout) {
  using enum ThreadState;
  for (const ThreadState state : {running, sleeping, blocked, locked}) {
    for (const Duration length : {2s, 59s, 61s}) {
      start(2);
      issue({"all_reduce", ""});
      stall(length, in_state(state));
      EXPECT_EQ(verdict(), length < 60s ? "none" : "hang on rank 1");
      ASSERT_EQ(analysis.notices().size(), 1U);
      EXPECT_THAT(
          analysis.notices()[0].evidence,
          HasSubstr("at train.py:42 in load; rank 0 waits for rank 1 (all_reduce in world)"));
    }
    take_step();
    EXPECT_EQ(analysis.findings().size(), 0U) << "the wait has ended by itself";
  }
}

TEST_F(Standstills, ThereMayBeSeveralCulprits) {
  start(4);
  issue({"all_reduce", "", "all_reduce", ""});
  stall(61s);
  EXPECT_EQ(verdict(), "hang on ranks 1, 3");
}

TEST_F(Standstills, LongStepsGetLongerPatience) {
  start(2);
  issue({"all_reduce", ""});
  const auto slow = [](Activity& rank) {
    in_state(ThreadState::deadlocked)(rank);
    rank.usual_step = 1s;
  };
  stall(5s, slow);
  EXPECT_EQ(verdict(), "none");
  stall(10s, slow);
  EXPECT_EQ(verdict(), "hang on rank 1");
}

TEST_F(Standstills, AStoppedRankIsTheCulpritInsideACollectiveToo) {
  start(3);
  issue({"all_reduce", "all_reduce", "all_reduce"});
  stall(2s, [](Activity& rank) { rank.stopped = Role::trainer; });
  EXPECT_EQ(verdict(), "hang on rank 1");
}

TEST_F(Standstills, WhereAllWaitAlikeTheCandidatesAreListed) {
  start(3);
  issue({"all_reduce", "all_reduce", "all_reduce"});
  stall(61s);
  EXPECT_EQ(verdict(), "undetermined");
  EXPECT_THAT(diagnose(analysis).value().candidates,
              ElementsAre(Cause::collective_mismatch, Cause::network));
}

TEST_F(Standstills, TheRankInAnotherCollectiveIsNamedWithinTwoSeconds) {
  for (const bool enqueues : {false, true}) {
    start(3);
    issue({"all_reduce", "barrier", "all_reduce"}, enqueues);
    stall(2s);
    EXPECT_EQ(verdict(), "collective_mismatch > hang on rank 1");
  }
}

TEST_F(Standstills, ACycleThroughARankThatIsAtWorkIsNoProof) {
  for (const ThreadState state : {ThreadState::running, ThreadState::locked}) {
    start(2);
    for (const int rank : {0, 1}) {
      job.add(rank,
              OperationHistory{.groups = {{"a", "a", "0-1", rank}, {"b", "b", "0-1", 1 - rank}},
                               .forms = {{1 - rank, "all_reduce"}},
                               .recent = {0},
                               .pending = {0}});
    }
    stall(2s, in_state(state));
    EXPECT_EQ(verdict(), state == ThreadState::running ? "none" : "collective_mismatch > hang");
  }
}

TEST_F(Standstills, OnNcclWithNothingPendingTheSpinningRanksWaitForTheIdleOne) {
  start(3);
  issue({"", "", ""}, true);
  waiters = ThreadState::running;
  stall(61s, in_state(ThreadState::blocked));
  EXPECT_EQ(verdict(), "hang on rank 1");
}

TEST_F(Standstills, OnNcclARankThatSeesNoOtherDoesNotAccuseItself) {
  start(1);
  job.add(0, JobNote{"world_size", "8"});
  issue({"all_reduce"}, true);
  waiters = ThreadState::running;
  stall(61s);
  EXPECT_EQ(verdict(), "undetermined");
}

TEST_F(Standstills, WithoutTrackedOperationsTheRankThatIsBehindIsAwaited) {
  start(3);
  stall(61s, [](Activity& rank) { --rank.step; });
  EXPECT_EQ(verdict(), "hang on rank 1");
}

TEST_F(Standstills, ComeBeforeTheTimeoutsAndKillsThatEndThem) {
  start(2);
  issue({"all_reduce", ""});
  stall(2s, in_state(ThreadState::running));
  job.says(0, "Timed out waiting 1800000ms for recv operation to complete");
  job.exits(0, 1);
  EXPECT_EQ(verdict(), "hang on rank 1");
  job.dies(1, SIGKILL);
  EXPECT_EQ(verdict(), "hang > process_killed on rank 1");
}

TEST_F(Standstills, DoNotExplainAnErrorOfTheAwaitedRank) {
  start(2);
  issue({"all_reduce", ""});
  stall(9s, in_state(ThreadState::running));
  job.exits(1, 1);
  job.add(0, ProcessExit{.status = {.signal = Signal{SIGTERM}}, .signalled_by = 1});
  EXPECT_EQ(verdict(), "app_error on rank 1");
}

TEST_F(Standstills, FollowAnXid) {
  start(2);
  job.add(1, Xid{.code = 79});
  issue({"all_reduce", "all_reduce"}, true);
  waiters = ThreadState::running;
  stall(61s);
  EXPECT_EQ(verdict(), "gpu_hardware > undetermined on rank 1");
}

TEST_F(Standstills, SurvivorsThatAreStuckAreNotHung) {
  start(2);
  job.dies(0, SIGKILL);
  stall(3s, in_state(ThreadState::deadlocked));
  EXPECT_EQ(analysis.findings().size(), 1U);
}

TEST(RankRuns, AreExpandedOrRefused) {
  EXPECT_THAT(parse_rank_runs("0-2,8-24/8,5"), ElementsAre(0, 1, 2, 8, 16, 24, 5));
  for (const char* damaged : {"", "a", "1-2/0", "-1", "0-9999999", "1,,2", "3x"}) {
    EXPECT_THAT(parse_rank_runs(damaged), ElementsAre()) << damaged;
  }
}

}  // namespace
}  // namespace stressrig::test
