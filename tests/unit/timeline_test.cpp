// One timeline from several nodes' observations: live, and from the parts of a watched job.

#include <gmock/gmock.h>

#include "core/error.h"
#include "harness/cluster/launch/node_clock.h"
#include "harness/commands/run/sequencer.h"
#include "harness/commands/watch/merge.h"

namespace stressrig::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

Observation line(const std::string& node, Duration time, const std::string& text,
                 std::optional<int> rank = {}) {
  return {.time = time, .node = node, .rank = rank, .event = LogLine{text}};
}

/// The lines, and a word for each silence.
std::vector<std::string> rank_failure_of(const std::vector<Observation>& stream) {
  std::vector<std::string> failure;
  for (const Observation& each : stream) {
    if (const auto* said = std::get_if<LogLine>(&each.event)) failure.push_back(said->text);
    if (std::holds_alternative<NodeSilent>(each.event)) failure.push_back(each.node + " silent");
  }
  return failure;
}

TEST(NodeClock, TrustsTheQuickestRoundTripUntilThatIsOld) {
  NodeClock clock;
  const auto ping = [&](Duration sent, Duration there, Duration back, Duration ahead) {
    clock.add({sent, sent + there + ahead, sent + there + ahead}, sent + there + back,
              sent + there + back);
  };
  ping(0s, 1ms, 1ms, 5s);
  ping(1s, 1ms, 400ms, 5s);
  EXPECT_EQ(clock.offset().offset, 5s);
  EXPECT_EQ(clock.offset().error, 1ms);
  ping(1h, 2ms, 2ms, 5100ms);
  EXPECT_EQ(clock.offset().monotonic_offset, 5100ms);
}

TEST(Sequencer, OrdersByCorrectedTimeAndNotByArrival) {
  Sequencer sequencer({"a", "b"}, 5s);
  sequencer.set_clock(0, 0s, {}, 0s);
  sequencer.set_clock(1, -5s, {5s}, 0s);
  sequencer.add(0, line("a", 1020ms, "complaint"), 1030ms);
  EXPECT_THAT(rank_failure_of(sequencer.take(1040ms)), IsEmpty());
  sequencer.add(1, line("b", 6000ms, "death"), 1050ms);
  const std::vector<Observation> stream = sequencer.take(2s);
  EXPECT_THAT(rank_failure_of(stream), ElementsAre("death", "complaint"));
  EXPECT_EQ(stream.front().time, 1s);
}

TEST(Sequencer, DoesNotWaitForANodeThatIsBehindNorCallItSilent) {
  Sequencer sequencer({"a", "b"}, 5s);
  sequencer.add(0, line("a", 9s, "fresh"), 9s);
  sequencer.add(1, line("b", 1s, "old"), 9s);
  EXPECT_THAT(rank_failure_of(sequencer.take(10s)), ElementsAre("old", "fresh"));
  sequencer.add(1, line("b", 2s, "still old"), 11s);
  EXPECT_THAT(rank_failure_of(sequencer.take(12s)), ElementsAre("still old"));
}

TEST(Sequencer, FindsANodeSilentOnlyWhileOthersGoOn) {
  Sequencer sequencer({"a", "b", "c"}, 5s);
  sequencer.excuse(2);
  EXPECT_THAT(rank_failure_of(sequencer.take(8s, true)), IsEmpty())
      << "the controller itself stood still";
  sequencer.add(0, line("a", 8s, "on"), 8s);
  EXPECT_THAT(rank_failure_of(sequencer.take(8s, true)), ElementsAre("on", "b silent"));
  EXPECT_THAT(rank_failure_of(sequencer.take(16s, true)), ElementsAre("c silent"));
}

/// A rank that takes ten steps of 100 ms with its peers, and then says something.
PartJournal part(int rank, Duration origin, const std::string& words, Duration when) {
  const std::string node = fmt::format("n{}", rank);
  PartJournal journal{.node = node, .task = rank, .origin = origin, .done = true};
  for (int64_t step = 1; step <= 10; ++step) {
    journal.observations.push_back({.time = 100ms * step,
                                    .node = node,
                                    .rank = rank,
                                    .event = StepReport{.step = step, .collectives = 1}});
  }
  journal.observations.push_back(line(node, when, words, rank));
  return journal;
}

TEST(Merge, CorrectsAClockByTheStepsThatRanksEndTogether) {
  EXPECT_THAT(
      rank_failure_of(merge({part(0, 100s, "complaint", 1200ms), part(1, 105s, "death", 1100ms)})),
      ElementsAre("death", "complaint"));
}

TEST(Merge, TakesATaskThatWasStartedAgainForAnotherAttempt) {
  const std::vector<Observation> stream =
      merge({part(0, 100s, "first", 1s), part(0, 200s, "second", 1s)});
  EXPECT_EQ(stream.back().attempt, 2);
  EXPECT_EQ(stream.back().time, 101s);
}

TEST(Merge, FindsTheNodeWhosePartStopsWithoutAnEnd) {
  std::vector parts{part(0, 0s, "complaint", 30s), part(1, 0s, "last words", 1s)};
  parts[0].observations.push_back(
      {.time = 30s, .node = "n0", .rank = 0, .event = ProcessExit{.status = {.code = 1}}});
  EXPECT_THAT(rank_failure_of(merge(parts)), ElementsAre("last words", "complaint"));
  parts[1].done = false;
  EXPECT_THAT(rank_failure_of(merge(parts)), ElementsAre("last words", "n1 silent", "complaint"));
}

TEST(Merge, GivesARankToTheTaskThatReallyHasIt) {
  PartJournal launcher{.node = "other", .task = 1, .done = true};
  launcher.observations = {
      {.time = 2s, .node = "other", .rank = 1, .event = ProcessExit{.status = {.code = 1}}}};
  PartJournal real = part(1, 0s, "fine", 1s);
  real.task = 0;
  const Observation last = merge({launcher, real}).back();
  EXPECT_EQ(last.rank, std::nullopt);
  EXPECT_EQ(std::get<ProcessExit>(last.event).process, Role::launcher);
}

}  // namespace
}  // namespace stressrig::test
