// Who waits for whom, on written dumps.

#include <gmock/gmock.h>

#include "harness/diagnose/dumps/dump_merger.h"
#include "harness/diagnose/waits/wait_graph.h"
#include "tests/support/dumps.h"

namespace stressrig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr size_t kWorld = 0;

/// The parameter says whether the dumps hold only the active entries.
class Waits : public testing::TestWithParam<bool> {
 protected:
  DumpWriter& rank(int number) { return writers.try_emplace(number, groups, number).first->second; }
  static size_t row_of(int number) { return 1 + static_cast<size_t>(number / 2); }
  static size_t column_of(int number) { return 3 + static_cast<size_t>(number % 2); }

  void train(int steps) {
    for (int number = 0; number < 4; ++number) {
      for (int step = 0; step < steps; ++step) {
        rank(number).collective(kWorld).collective(row_of(number)).collective(column_of(number));
      }
    }
  }

  WaitAnalysis analysis() {
    DumpMerger merger;
    for (const auto& [number, writer] : writers) {
      merger.add(number, parse_dump(writer.json(GetParam())));
    }
    return analyse_waits(merger.finish());
  }

  void expect_only_root(RootKind kind, const std::vector<int>& culprits) {
    const std::vector<WaitRoot> roots = analysis().roots;
    ASSERT_EQ(roots.size(), 1U);
    EXPECT_EQ(roots[0].kind, kind) << roots[0].description;
    EXPECT_EQ(roots[0].culprits, culprits) << roots[0].description;
  }

  std::vector<DumpWriter::Group> groups{{"default_pg", {0, 1, 2, 3}},
                                        {"rows", {0, 1}},
                                        {"rows", {2, 3}},
                                        {"columns", {0, 2}},
                                        {"columns", {1, 3}}};
  std::map<int, DumpWriter> writers;
};

TEST_P(Waits, AFinishedJobHasNoRoot) {
  train(3);
  rank(0).collective(1);
  rank(1).collective(1);
  EXPECT_THAT(analysis().roots, IsEmpty());
}

TEST_P(Waits, OnlyTheEndOfAChainIsBlamed) {
  train(3);
  rank(0).stuck().collective(column_of(0));
  rank(1).stuck().collective(column_of(1));
  rank(2).stuck().collective(row_of(2));
  expect_only_root(RootKind::outside, {3});
  std::vector<std::string> chain;
  for (const WaitLink& link : analysis().chain) chain.push_back(describe(link));
  EXPECT_THAT(chain, ElementsAre("rank 0 waits for rank 2 (all_reduce in columns)",
                                 "rank 2 waits for rank 3 (all_reduce in rows)",
                                 "rank 1 waits for rank 3 (all_reduce in columns)"));
}

TEST_P(Waits, ThereMayBeSeveralCulprits) {
  train(3);
  for (const int number : {0, 2}) rank(number).stuck().collective(kWorld);
  expect_only_root(RootKind::outside, {1, 3});
}

TEST_P(Waits, ARankThatHasOnlyEnqueuedTheOperationHasNotArrived) {
  train(3);
  for (const int number : {0, 1}) rank(number).stuck().collective(kWorld);
  rank(2).stuck().collective(row_of(2)).collective(kWorld);
  expect_only_root(RootKind::outside, {3});
  EXPECT_THAT(analysis().chain.at(0).awaited, ElementsAre(2, 3));
}

TEST_P(Waits, ARankIsStuckInWhatItsGroupHasFinished) {
  train(3);
  for (const int number : {0, 1, 3}) {
    rank(number).collective(row_of(number)).stuck().collective(kWorld);
  }
  rank(2).stuck().collective(row_of(2)).collective(kWorld);
  expect_only_root(RootKind::inside, {2});
}

TEST_P(Waits, ARankIsStuckInAReceiveWhoseSendHasFinished) {
  rank(0).send(1, 1).send(1, 1).stuck().send(1, 1);
  rank(1).recv(1, 0).stuck().recv(1, 0).recv(1, 0);
  expect_only_root(RootKind::inside, {1});
}

TEST_P(Waits, WithAllPresentOnlyADeviceThatNeverStartedIsBlamed) {
  train(1);
  const auto before = writers;
  for (int number = 0; number < 4; ++number) rank(number).stuck().collective(kWorld);
  expect_only_root(RootKind::all_present, {});
  writers = before;
  for (int number = 0; number < 4; ++number) {
    rank(number).state(number == 1 ? "scheduled" : "started").collective(kWorld);
  }
  expect_only_root(RootKind::inside, {1});
}

TEST_P(Waits, APipelineLeadsToItsIdleStageAndNotToTheOneWithFewestOperations) {
  for (int step = 0; step < 5; ++step) {
    rank(0).send(kWorld, 1);
    for (const int stage : {1, 2}) rank(stage).recv(kWorld, stage - 1).send(kWorld, stage + 1);
    rank(3).recv(kWorld, 2);
  }
  rank(0).send(kWorld, 1).stuck().send(kWorld, 1);
  rank(1).recv(kWorld, 0).stuck().send(kWorld, 2);
  rank(3).stuck().recv(kWorld, 2);
  expect_only_root(RootKind::outside, {2});
}

TEST_P(Waits, TheMembersOfAFinishedBatchAreNotPending) {
  for (int number = 0; number < 4; ++number) {
    for (int step = 0; step < 3; ++step) {
      if (step == 2 && number == 1) break;
      if (step == 2) rank(number).stuck();
      rank(number).exchange(kWorld, (number + 1) % 4, (number + 3) % 4);
    }
  }
  expect_only_root(RootKind::outside, {1});
}

TEST_P(Waits, TheMinorityIsBlamedForAnotherOperationOrSize) {
  train(2);
  const auto before = writers;
  for (int number = 0; number < 4; ++number) {
    rank(number).stuck().collective(kWorld, number == 2 ? "broadcast" : "all_reduce");
  }
  expect_only_root(RootKind::mismatch, {2});
  writers = before;
  for (int number = 0; number < 4; ++number) {
    rank(number).stuck().collective(kWorld, "all_reduce", number == 0 ? 8 : 16);
  }
  expect_only_root(RootKind::mismatch, {0});
  EXPECT_THAT(analysis().roots.at(0).description, HasSubstr("rank 0 issued all_reduce of 8 Float"));
}

TEST_P(Waits, AllToAllMayDifferInSize) {
  for (int number = 0; number < 4; ++number) {
    rank(number).collective(kWorld);
    if (number != 3) rank(number).stuck().collective(kWorld, "all_to_all", 10 + number);
  }
  expect_only_root(RootKind::outside, {3});
}

TEST_P(Waits, WithoutAMajorityTheRankThatBreaksItsPatternIsBlamed) {
  train(3);
  rank(0).collective(kWorld).stuck().collective(1);
  rank(1).collective(kWorld).stuck().collective(1, "broadcast");
  for (const int number : {2, 3}) rank(number).collective(kWorld);
  expect_only_root(RootKind::mismatch, GetParam() ? std::vector<int>() : std::vector{1});
}

TEST_P(Waits, CrossedGroupsAreACycle) {
  train(3);
  for (int number = 0; number < 4; ++number) {
    const bool crossed = number == 0 || number == 3;
    rank(number).collective(kWorld).stuck().collective(crossed ? column_of(number)
                                                               : row_of(number));
  }
  expect_only_root(RootKind::cycle, GetParam() ? std::vector<int>() : std::vector{0, 3});
}

TEST_P(Waits, RanksThatOnlyWaitForACycleAreNotPartOfIt) {
  train(2);
  rank(0).stuck().recv(1, 1);
  rank(1).stuck().recv(1, 0);
  rank(2).stuck().collective(column_of(2));
  rank(3).stuck().collective(column_of(3));
  expect_only_root(RootKind::cycle, {});
  EXPECT_THAT(analysis().roots.at(0).description,
              testing::EndsWith(": ranks 0-1 wait in recv in rows."));
}

TEST_P(Waits, AnIdleRankOutranksOneWithoutADump) {
  train(1);
  for (const int number : {0, 1}) rank(number).stuck().collective(kWorld);
  writers.erase(2);
  const std::vector<WaitRoot> roots = analysis().roots;
  ASSERT_EQ(roots.size(), 2U);
  EXPECT_THAT(roots[0].culprits, ElementsAre(3));
  EXPECT_EQ(roots[1].kind, RootKind::unreported);
  EXPECT_THAT(roots[1].culprits, ElementsAre(2));
}

INSTANTIATE_TEST_SUITE_P(In, Waits, testing::Bool(), [](const auto& each) {
  return each.param ? "active_entries" : "whole_dumps";
});

}  // namespace
}  // namespace stressrig::test
