#include <fmt/format.h>

#include "core/text.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

class Scoreboard : public Rig {
 protected:
  void store(const std::string& yaml) { run_scenario(yaml, {"--out", runs}); }

  Reply score(Words more) {
    more.insert(more.begin(), {"score", "--json", runs});
    return stressrig(more);
  }

  static Document detector(const Reply& reply, const std::string& name) {
    const Document document = reply.json();
    for (const Document& each : document["detectors"]) {
      if (each["name"] == name) return each;
    }
    return {};
  }

  std::string runs = scratch.path() / "stored runs";
};

TEST_F(Scoreboard, ScoresTheDiagnosisAndAnExternalDetectorAndGates) {
  store("faults: [{kind: kill, target: {rank: 1}, at: {step: 5}}]");
  store("faults: [{kind: pause, target: {rank: 1}, at: {step: 5}, for: 3s}]");
  store("faults: [{kind: bit_flip, at: {step: 5}}]");
  store("faults: [{kind: kill, at: {step: 500}}]");
  store("seed: 2");
  const Reply own = score({"--min-recall", "1", "--max-false-alarms", "0"});
  EXPECT_TRUE(exited(own, 0));
  EXPECT_EQ(own.json()["left_out"].size(), 1U);
  const Document diagnosis = detector(own, "diagnosis");
  EXPECT_EQ(diagnosis["runs"], 2);
  EXPECT_EQ(detector(own, "stall")["runs"], 0) << "that hang was another detector's";
  EXPECT_EQ(diagnosis["right_cause_and_rank"], 1);
  EXPECT_EQ(diagnosis["unobservable"]["recall"], 0);
  EXPECT_EQ(diagnosis["confusion"]["silent_corruption"]["none"], 1);

  const std::string example =
      fmt::format("python3 '{}'", (source_dir() / "examples/idle_rank.py").string());
  EXPECT_TRUE(exited(score({"--detector", example, "--min-recall", "1"}), 1));
  const Reply hangs = score({"--detector", example, "--min-recall", "1", "--cause", "hang"});
  EXPECT_TRUE(exited(hangs, 0));
  // It waits for one second of the record's time, and the built-in detector for longer.
  EXPECT_GT(detector(hangs, example)["max_latency_s"], 0.9);
  EXPECT_LT(detector(hangs, example)["max_latency_s"], detector(hangs, "hang")["max_latency_s"]);

  const Reply pattern =
      score({"--detector-log", "network=by peer|epoch 3", "--max-false-alarms", "0"});
  EXPECT_TRUE(exited(pattern, 1));
  EXPECT_EQ(detector(pattern, "network=by peer|epoch 3")["precision"], 0);

  const Reply text = stressrig({"score", runs, "--detector", "false", "--max-false-alarms", "0"});
  EXPECT_TRUE(exited(text, 1));
  EXPECT_THAT(text.output, HasSubstr("crashed; it exited with code 1"));
  EXPECT_THAT(text.output, HasSubstr("hang on rank 1, but the detector said nothing"));
}

TEST_F(Scoreboard, TheTruthOfARunWithOnlyLimitsIsItsExpectation) {
  stressrig({"run", "cache_overflow", "--out", runs});
  const Reply reply = score({"--max-false-alarms", "0"});
  EXPECT_TRUE(exited(reply, 3)) << "there is no healthy run";
  EXPECT_EQ(detector(reply, "diagnosis")["confusion"],
            Document::parse(R"({"memory_leak": {"memory_leak": 1}})"));
}

TEST_F(Scoreboard, NeverStartsAStoredRunsCommand) {
  const fs::path mark = scratch.path() / "mark";
  store(fmt::format(
      R"(detectors: [{{name: mine, command: [sh, -c, 'touch "$0"; echo "$1"', '{}', '{{"cause": "hang"}}']}}])",
      mark.string()));
  ASSERT_TRUE(fs::remove(mark));
  EXPECT_EQ(detector(score({}), "mine")["false_alarms"], 1);
  EXPECT_FALSE(fs::exists(mark));
}

TEST_F(Scoreboard, ReadsRunsOfFormat1) {
  const Reply reply = stressrig({"score", "--json", source_dir() / "tests/data/format-1"});
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_EQ(detector(reply, "diagnosis")["right_cause_and_rank"], 1);
}

TEST_F(Scoreboard, BadInputIsRefused) {
  EXPECT_THAT(score({}).errors, HasSubstr("no such folder"));
  store("seed: 2");
  for (const Words& flags : std::vector<Words>{{"--detector", "no-such-program"},
                                               {"--detector", "sh -c 'x"},
                                               {"--detector-log", "hnag=x"},
                                               {"--min-recall", "95"},
                                               {"--max-latency", "2"},
                                               {"--only", "mine"}}) {
    EXPECT_TRUE(exited(score(flags), 2)) << flags[0];
  }
}

}  // namespace
}  // namespace stressrig::test
