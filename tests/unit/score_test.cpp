#include <gmock/gmock.h>

#include "harness/commands/evaluate/score/thresholds.h"

namespace stressrig::test {
namespace {

using namespace std::chrono_literals;

GroundTruth hang_on_rank_1() {
  return {.culprits = {{{Cause::hang}, {Cause::process_killed}, {1}, 2s, 10}}};
}

Finding finding(Cause cause, int rank, Duration time) {
  return {.cause = cause, .rank = rank, .time = time, .step = 12};
}

TEST(Score, AFindingBeforeTheFaultIsWrong) {
  const Case early = judge_case(hang_on_rank_1(), {finding(Cause::hang, 1, 1s)}, false);
  EXPECT_FALSE(early.right_cause || early.right_rank || early.latency);
  EXPECT_TRUE(early.early);
  EXPECT_EQ(early.wrong_causes.size(), 1U);
}

TEST(Score, NamingEveryRankIsNotNamingTheRightOne) {
  const Case all = judge_case(hang_on_rank_1(),
                              {finding(Cause::hang, 0, 3s), finding(Cause::hang, 1, 3s)}, false);
  EXPECT_TRUE(all.right_cause);
  EXPECT_FALSE(all.right_rank);
}

TEST(Score, AnEffectCountsAgainstADiagnosisButNotAgainstADetector) {
  const std::vector effect{finding(Cause::process_killed, 1, 3s)};
  EXPECT_EQ(judge_case(hang_on_rank_1(), effect, true).wrong_causes.size(), 1U);
  EXPECT_EQ(judge_case(hang_on_rank_1(), effect, false).wrong_causes.size(), 0U);
}

TEST(Score, FiguresAndThresholds) {
  const Score score{
      .cases = {judge_case(hang_on_rank_1(), {finding(Cause::hang, 1, 2500ms)}, false),
                judge_case(hang_on_rank_1(), {finding(Cause::hang, 0, 4s)}, false),
                judge_case(hang_on_rank_1(), {finding(Cause::network, 0, 3s)}, false),
                judge_case(hang_on_rank_1(), {}, false),
                judge_case({}, {finding(Cause::hang, 0, 1s)}, false), judge_case({}, {}, false)}};
  const DetectorMetrics all = score.figures(Group::real);
  EXPECT_EQ(all.runs, 4);
  EXPECT_EQ(all.precision, 0.5);
  EXPECT_EQ(all.recall, 0.5);
  EXPECT_EQ(all.right_rank, 0.25);
  EXPECT_EQ(all.false_alarms, 1);
  EXPECT_EQ(all.max_latency, 2s);
  EXPECT_EQ(score.figures(Group::real, Cause::hang).precision, 2.0 / 3);
  EXPECT_EQ(score.confusion().at("hang").at("network"), 1);
  EXPECT_EQ(check_thresholds(score, {.recall = 0.5}).at(0).verdict, Verdict::pass);
  EXPECT_EQ(check_thresholds(score, {.recall = 0.51}).at(0).verdict, Verdict::fail);
  EXPECT_EQ(check_thresholds({}, {.false_alarms = 0}).at(0).verdict, Verdict::inconclusive);
  EXPECT_EQ(percent_text(0.9999), "99.9%");
}

}  // namespace
}  // namespace stressrig::test
