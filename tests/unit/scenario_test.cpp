#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "harness/scenario/load.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

using testing::HasSubstr;

class Scenario : public testing::Test {
 protected:
  std::vector<Plan> plans(const std::string& text, const std::vector<Override>& overrides = {}) {
    return load_plans(scratch.write("s.yaml", text), overrides);
  }
  Plan plan(const std::string& text) { return plans(text).at(0); }

  std::string refusal(const std::string& text) {
    try {
      plans(text);
    } catch (const YamlError& error) {
      return error.what();
    }
    return "accepted";
  }

  test::Scratch scratch;
};

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_F(Scenario, FilesAsPeopleSaveThemGiveTheSamePlan) {
  const std::string clean =
      "cluster:\n  ranks_per_node: 3\n  limits: {memory: 2GiB}\nfaults:\n  - kind: kill\n    at: "
      "{step: 3}\n";
  std::string crlf;
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  std::string old_mac = clean;
  std::ranges::replace(old_mac, '\n', '\r');
  for (
      const std::string& variant : std::vector<std::string>{
          crlf, utf16, old_mac, "description:\n" + clean, "\xEF\xBB\xBF" + crlf,
          "%YAML 1.2\n---\n" + clean + "...\n", "--- # é\n" + clean + "---\n",
          clean.substr(0, clean.size() - 1),
          R"({"cluster": {"ranks_per_node": "3", "limits": {"memory": "2G"}}, "faults": [{"kind": "KILL", "signal": 9, "at": {"step": '3'}}]})",
          "x-base: &base {kind: Kill, signal: kill}\ncluster: {ranks_per_node: &n 3, device: AUTO, "
          "limits: {memory: 2048 mib}}\nfaults: [{<<: *base, at: {step: *n}}]"}) {
    EXPECT_EQ(plan(variant).yaml, plan(clean).yaml) << variant;
  }
}

TEST_F(Scenario, MistakesGetAPlaceAndAHint) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"seed: 1\nfualts: []",
       "s.yaml:2:1: unknown key 'fualts' in the scenario; did you mean 'faults'?"},
      {"seed: 1\nseed: 2", "s.yaml:2:1: duplicate key 'seed'; it is also on line 1"},
      {"timeout: 60", "s.yaml:1:10: timeout: the time '60' has no unit; did you mean '60s'?"},
      {"faults: [{kind: kil}]", "did you mean 'kill'?"},
      {"faults: [{kind: kill, target: {rank: 2}}]", "1:38: there is no rank 2"},
      {"expect: {ranks: {5: {steps: 1}}}", "there is no rank 5"},
      {"expect: {diagnosis: {cause: oom_host}}", "unknown value 'oom_host'"},
      {"expect: {findings: []}", "1:10: an empty list of findings checks nothing"},
      {"cluster: {limits: {memory: {headroom: 8MiB}}}\nfaults: [{kind: memory_pressure, size: "
       "1GiB}]",
       "would include what this fault takes"},
      {"matrix: {faults.0.at.step: [1]}", "'faults' has no item '0'"},
      {"epochs: 3", "it belongs under 'workload'"},
      {"workload:\n\tepochs: 3", "spaces, not tabs"},
      {"```yaml\nseed: 1\n```", "remove the lines with ```"},
      {"seed:\u00a01\ntimeout: 9s", "no-break space"},
      {"faults: [{kind: leak, amount: 32}]", "did you mean '32MiB'?"},
      {"faults: [{kind: kill, at: {step: 1, epoch: 1}}]", "exactly one of"},
      {"faults: [{kind: read_error, probability: 5}]", "the maximum is 1"},
      {"faults: [{kind: read_error, path: '${NEVER_SET}/*'}]", "NEVER_SET is not set"},
      {"workload: {data: {workers: 0}}\nfaults: [{kind: break_pipe}]", "needs loader processes"},
      {"cluster: {device: cuda, limits: {address_space: 1GiB}}", "CUDA cannot run"},
      {"matrix: {workload.widht: [1]}", "did you mean 'width'?"},
      {"seed: 1\n---\nseed: 2", "a second document"},
      {"", "the file is empty"},
  };
  for (const auto& [text, hint] : cases) EXPECT_THAT(refusal(text), HasSubstr(hint));
}

TEST_F(Scenario, AWatchdogWithNoDetectorTakesTheCauseOfAnyStandstill) {
  for (const char* name : {"hang", "node_lost", "network"}) {
    const auto plans = load_plans(
        scratch.write("s.yaml", fmt::format("mitigations: [{{kind: watchdog, cause: {}}}]", name)));
    EXPECT_EQ(plans.at(0).watchdogs.at(0).cause, enum_named<Cause>(name));
  }
}

TEST_F(Scenario, HostileFilesAreRefused) {
  EXPECT_THAT(refusal(repeated("# padding\n", 110'000)), HasSubstr("larger than 1 MiB"));
  EXPECT_THAT(refusal("x-a: " + repeated("[", 65) + repeated("]", 65)),
              HasSubstr("more than 64 deep"));
  EXPECT_THAT(refusal("x-a: " + repeated("[", 500'000)), HasSubstr("s.yaml:1:"));
  EXPECT_THAT(refusal("x-a: &a [*a]"), HasSubstr("a value that contains it"));

  std::string bomb = "x-0: &a0 [x]\n";
  for (int level = 1; level < 30; ++level) {
    bomb +=
        fmt::format("x-{0}: &a{0} [{1}]\n", level, repeated(fmt::format("*a{}, ", level - 1), 9));
  }
  EXPECT_THAT(refusal(bomb), HasSubstr("aliases expanded"));

  const std::string values = "[" + repeated("1, ", 101) + "]";
  EXPECT_THAT(refusal("matrix: {seed: " + values + ", workload.width: " + values + "}"),
              HasSubstr("more than 10000 runs"));
}

TEST_F(Scenario, AMatrixMakesEveryCombinationAndSetPinsAKey) {
  const std::string text = "matrix: {seed: [1, 2], workload.epochs: [4, 5, 6]}";
  std::set<std::pair<int64_t, int64_t>> combinations;
  for (const Plan& each : plans(text)) combinations.emplace(each.seed, each.workload.epochs);
  EXPECT_EQ(combinations.size(), 6U);

  const std::vector<Plan> pinned = plans(text, {parse_override("workload.epochs=9", "--set")});
  ASSERT_EQ(pinned.size(), 2U);
  EXPECT_EQ(pinned[1].workload.epochs, 9);
}

TEST_F(Scenario, RandomTargetsFollowTheSeed) {
  std::set<int> ranks;
  for (int seed = 0; seed < 40; ++seed) {
    const std::string text = fmt::format(
        "seed: {}\ncluster: {{ranks_per_node: 4}}\nfaults: [{{kind: kill, target: {{rank: "
        "random}}}}]",
        seed);
    EXPECT_EQ(plan(text).faults[0].ranks, plan(text).faults[0].ranks);
    ranks.insert(plan(text).faults[0].ranks.at(0));
  }
  EXPECT_EQ(ranks.size(), 4U);
}

TEST_F(Scenario, WhatACommandCannotTakeIsRefused) {
  const std::string job = "workload: {command: [x]}\n";
  const std::string printed = "workload: {command: [x], progress: 'step (\\d+)'}\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {job + "faults: [{kind: read_error}]", ":2:17: read_error on your own command needs 'path'"},
      {job + "faults: [{kind: leak, amount: 1MiB, target: {process: launcher}}]",
       "cannot target a launcher"},
      {printed + "faults: [{kind: leak, amount: 1MiB}]", "does not work with a 'progress' pattern"},
      {printed + "faults: [{kind: kill, at: {step: 1, phase: data}}]", "phases are not known"},
      {"faults: [{kind: kill, target: {process: launcher}}]", "has no launcher"},
      {"faults: [{kind: kill, at: {step: 1, attempt: 2}}]", "never restarts itself"},
      {"cluster: {limits: {shm: 1MiB}}\nworkload: {command: [x], per: node}", "use 'per: rank'"},
      {"workload: {command: [x], epochs: 3}", "'epochs' does not go with 'command'"},
      {"workload: {comand: [x]}", "did you mean 'command'?"},
      {"workload: {per: node}", "that key requires 'command'"},
      {"workload: {command: python3 train.py}", "takes a list, as in [a, b]"},
      {"workload: {command: []}", "command is an empty list"},
      {"workload: {command: ['${NOT_SET_ANYWHERE}']}", "NOT_SET_ANYWHERE is not set"},
      {"workload: {command: ['${RANK}'], per: node}", "only with 'per: rank'"},
      {"workload: {command: [x], cwd: nowhere}", "nowhere is not a folder"},
      {"workload: {command: [x], progress: '('}", "progress: missing )"},
      {"workload: {command: [x], progress: '(?P<stepp>1)'}", "did you mean 'step'?"},
  };
  for (const auto& [text, reason] : cases) EXPECT_THAT(refusal(text), testing::HasSubstr(reason));
}

TEST_F(Scenario, ACommandIsNotCutShortByDefault) {
  EXPECT_EQ(plan("workload: {command: [x]}").timeout, std::nullopt);
  EXPECT_NE(plan("workload: {command: [x]}").survivor_grace, std::nullopt);
  EXPECT_EQ(plan("workload: {command: [x], per: Node}").survivor_grace, std::nullopt);
}

TEST_F(Scenario, EveryPlanIsAScenarioForItself) {
  std::vector<fs::path> files = find_scenarios(test::source_dir() / "scenarios", "");
  files.push_back(scratch.write(
      "odd [dir]/null.yaml",
      "description: \"a: 'b' # \\n\"\nfaults: [{kind: read_error, path: 'a $${b}/*'}]"));
  for (const fs::path& file : files) {
    for (const Plan& original : load_plans(file)) {
      EXPECT_EQ(plan(original.yaml).yaml, original.yaml) << file;
      EXPECT_THAT(original.warnings, testing::IsEmpty());
    }
  }
}

}  // namespace
}  // namespace stressrig
