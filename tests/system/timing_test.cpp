// When faults begin and end, the user's own commands, and what is kept of a hang.

#include <fmt/format.h>

#include <csignal>

#include "core/text.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Timing : public Rig {
 protected:
  /// "injected 5", "undone 8".
  static Words journal_of(const Running& job) {
    Words lines;
    for (const std::string& line :
         split(trim(read_file(job.run_folder() / "faults.jsonl")), '\n')) {
      const Document record = Document::parse(line);
      if (record["state"] != "fired") {
        lines.push_back(
            fmt::format("{} {}", record["state"].get<std::string>(), record["step"].get<int>()));
      }
    }
    return lines;
  }

  /// The seconds that the rank reported for each step.
  static std::map<int, double> step_times_of(const Running& job, int rank) {
    std::map<int, double> seconds;
    for (const Document& seen : job.observations()) {
      if (seen["type"] == "step" && seen["rank"] == rank) seconds[seen["step"]] = seen["total_s"];
    }
    return seconds;
  }

  static std::string python_job(const std::string& arguments, const std::string& more = "") {
    return fmt::format(
        "cluster: {{ranks_per_node: 1}}\nworkload: {{command: [python3, '{}', {}], env: "
        "{{PYTHONPATH: '{}'}}{}}}\n",
        job_file("counted.py"), arguments, (source_dir() / "probe/python").string(), more);
  }
};

TEST_F(Timing, ForAndEveryCountExactSteps) {
  Running job = start_scenario(
      "faults: [{kind: slow, delay: 50ms, at: {step: 5}, for: {steps: 3}, every: {steps: 10}}]");
  const Document result = job.finish().result();
  EXPECT_EQ(result["faults"][0]["times"], 3);
  EXPECT_EQ(result["faults"][0]["evidence"], "delayed a step, 3 times");
  EXPECT_THAT(journal_of(job), ElementsAre("injected 5", "undone 8", "injected 15", "undone 18",
                                           "injected 25", "undone 28"));
  const std::map<int, double> seconds = step_times_of(job, 0);
  for (const int step : {6, 7, 8, 16, 17, 18, 26, 27, 28}) {
    ASSERT_TRUE(seconds.contains(step)) << step;
    EXPECT_GE(seconds.at(step), 0.05) << step;
  }
}

TEST_F(Timing, EveryRepeatsInTimeAndInAPhase) {
  Running in_phase = start_scenario(
      "observe: {digest_every: 5}\nfaults: [{kind: bit_flip, at: {step: 4, phase: backward}, "
      "every: {steps: 12}}]");
  EXPECT_TRUE(exited(in_phase.finish(), 0));
  EXPECT_THAT(journal_of(in_phase), ElementsAre("injected 4", "injected 16", "injected 28"));
  const Document result = run_scenario(
                              "workload: {step_time: 30ms}\nfaults: [{kind: pause, at: {step: 1}, "
                              "for: 50ms, every: 200ms}]")
                              .result();
  EXPECT_EQ(result["outcome"], "completed");
  EXPECT_GE(result["faults"][0]["times"], 3);
}

TEST_F(Timing, AFaultThatIsUndoneLetsTheJobGoOn) {
  for (const char* fault : {"hang", "hang, how: spin", "pause"}) {
    const Document result =
        run_scenario(fmt::format("faults: [{{kind: {}, at: {{step: 3}}, for: 200ms}}]", fault))
            .result();
    EXPECT_EQ(result["verdict"], "pass") << fault;
    EXPECT_EQ(result["outcome"], "completed") << fault;
  }
}

TEST_F(Timing, UndoingOnePauseLeavesAnotherInForce) {
  const Document result = run_scenario(
                              "hang_grace: 0s\nfaults: [{kind: pause, at: {step: 3}}, {kind: "
                              "pause, at: {step: 3}, for: 50ms}]")
                              .result();
  EXPECT_EQ(result["outcome"], "hung");
}

TEST_F(Timing, ALineOfOutputTriggers) {
  const std::string job = "workload: {epochs: 500, step_time: 10ms}\n";
  const Document result =
      run_scenario(job + "faults: [{kind: kill, target: {rank: 1}, at: {log: 'epoch 2/'}}]")
          .result();
  EXPECT_EQ(diagnosis_in(result), "process_killed on rank 1 trainer: process_killed");
  EXPECT_GE(result["faults"][0]["step"], 19);
  EXPECT_TRUE(exited(run_scenario("faults: [{kind: kill, at: {log: never printed}}]"), 3));
}

TEST_F(Timing, TheCheckpointPhaseIsInTheMiddleOfAWrite) {
  const fs::path file = scratch.path() / "model.ckpt";
  const Reply reply = run_scenario(
      python_job(fmt::format("saves, '{}'", file.string()),
                 fmt::format(", checkpoint_path: '{}/*.ckpt'", scratch.path().string())) +
      "faults: [{kind: kill, at: {step: 3, phase: checkpoint}}]");
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.result()["ranks"][0]["steps"], 5);
  EXPECT_EQ(fs::file_size(file), 50'000U);
}

TEST_F(Timing, APreemptedTrainerWithAHandlerGetsItsGraceAndThenSigkill) {
  Running job =
      start_scenario(python_job("handles") + "faults: [{kind: preempt, grace: 2s, at: {step: 3}}]");
  const Document result = job.finish().result();
  EXPECT_EQ(diagnosis_in(result), "preemption on rank 0 trainer: preemption");
  EXPECT_EQ(result["ranks"][0]["signal"], "SIGKILL");
  EXPECT_THAT(read_file(job.run_folder() / "logs/attempt-1/rank-0.log"), HasSubstr("handled"));
}

TEST_F(Timing, AWaitAtAGateIsHiddenFromDetectors) {
  Running job = start_scenario(
      "faults: [{kind: command, inject: [sleep, 3], target: {rank: 1}, at: {step: 5, phase: "
      "forward}}]");
  const Document result = job.finish().result();
  EXPECT_EQ(result["verdict"], "pass");
  EXPECT_EQ(diagnosis_in(result), "none");
  // The rank at the gate and its waiting peer both reported the step that took over 3 s.
  EXPECT_GE(result["duration_s"], 3);
  for (const int rank : {0, 1}) EXPECT_TRUE(step_times_of(job, rank).contains(6)) << rank;
  for (const Document& seen : job.observations()) {
    if (seen.value("step", 0) < 5) continue;
    EXPECT_LT(seen.value("total_s", 0.0) + seen.value("still_s", 0.0), 3) << seen;
  }
}

TEST_F(Timing, AHangLeavesEachRanksStacksAndAStoppedRankStaysWhereItIs) {
  Running job = start_scenario(
      "hang_grace: 300ms\nfaults: [{kind: pause, target: {rank: 1}, at: {step: 5}}]");
  const Document result = job.finish().result();
  EXPECT_EQ(result["outcome"], "hung");
  EXPECT_EQ(result["ranks"][1]["steps"], 5);
  EXPECT_THAT(read_file(job.run_folder() / "stacks/attempt-1/rank-0.txt"),
              HasSubstr("c10d::Reducer::finalize_backward"));
  const std::string culprit = read_file(job.run_folder() / "stacks/attempt-1/rank-1.txt");
  EXPECT_THAT(culprit, HasSubstr("state T"));
  EXPECT_THAT(culprit, HasSubstr("__libc_start_main"));
  EXPECT_THAT(culprit, Not(HasSubstr("probe")));
}

TEST_F(Timing, WatchWarnsOfAHangAndSavesThePythonStack) {
  env["PYTHONPATH"] = source_dir() / "probe/python";
  Running job =
      start({"watch", "--stall-timeout", "1s", "python3", job_file("counted.py"), "waits"});
  const fs::path stacks = "stacks/attempt-1/rank-0.txt";
  job.await({{"type", "activity"}});
  ASSERT_TRUE(eventually([&] {
    return try_read_file(job.run_folder() / stacks).value_or("").find("Native") !=
           std::string::npos;
  }));
  EXPECT_THAT(read_file(job.run_folder() / stacks), HasSubstr(" in strike"));
  EXPECT_THAT(job.errors(), HasSubstr("warning: hang on rank 0"));
  job.await_process(0).send_signal(SIGKILL);
  job.finish();
  EXPECT_EQ(diagnosis_in(job.stored_result()), "hang on rank 0 trainer: hang > process_killed");
}

using OwnFault = Timing;

TEST_F(OwnFault, GetsItsWordsAsTheyAreAndIsUndoneAtTheEnd) {
  env["GREETING"] = "a ${b}; $(c) \"d\"";
  const std::string note = fmt::format(R"([sh, -c, 'printf "%s|" "$@" >> "$0"', '{}')",
                                       (scratch.path() / "notes").string());
  Running job = start_scenario(
      fmt::format("faults: [{{kind: command, target: {{rank: 1}}, at: {{step: 2}}, inject: {0}, "
                  "'${{GREETING}}', '${{STRESSRIG_TARGET_RANK}}'], undo: {0}, undone]}}]",
                  note));
  EXPECT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(read_file(scratch.path() / "notes"), env["GREETING"] + "|1|undone|");
  EXPECT_THAT(read_file(job.run_folder() / "plan.yaml"), Not(HasSubstr("$(c)")));
}

TEST_F(OwnFault, ThatFailsMakesTheRunInconclusive) {
  const std::map<std::string, std::string> reasons{
      {"inject: [sh, -c, 'echo no such device; exit 4']", "exited with code 4: no such device"},
      {"inject: [no-such-program]", "No such file"},
      {"inject: ['true'], undo: ['false']", "the undo command false exited with code 1"}};
  for (const auto& [keys, reason] : reasons) {
    const Reply reply = run_scenario("faults: [{kind: command, at: {step: 2}, " + keys + "}]");
    EXPECT_TRUE(exited(reply, 3));
    EXPECT_THAT(reply.result()["reason"].get<std::string>(), HasSubstr(reason));
  }
}

TEST_F(OwnFault, InTheBackgroundIsKilledToUndoIt) {
  Running job = start_scenario(
      "faults: [{kind: command, inject: [sleep, 100], background: true, at: {step: 2}, for: "
      "{steps: 4}}]");
  EXPECT_EQ(job.finish().result()["faults"][0]["evidence"], "sleep is running");
  EXPECT_THAT(journal_of(job), ElementsAre("injected 2", "undone 6"));
}

TEST_F(Timing, MistakesAreRefused) {
  const std::map<std::string, std::string> errors{
      {"faults: [{kind: kill, for: 2s}]", "is instantaneous, so it takes no 'for'"},
      {"faults: [{kind: pause, for: {steps: 2}}]", "finishes no steps during pause"},
      {"faults: [{kind: pause, for: 2}]", "has no unit"},
      {"faults: [{kind: slow, delay: 1s, every: 2s}]", "give it a 'for' too"},
      {"faults: [{kind: pause, for: 2s, every: 2s}]", "must be longer than 'for'"},
      {"faults: [{kind: port_in_use, at: {step: 3}}]", "has already bound its port by then"},
      {"faults: [{kind: slow}]", "needs a 'delay' or a 'factor'"},
      {"faults: [{kind: crash, code: 3}]", "only valid with 'how: exit'"},
      {"faults: [{kind: kill, at: {log: '('}}]", "log: missing )"},
      {"faults: [{kind: kill, at: {step: 1, phase: checkpoint}}]", "saves no checkpoint"},
      {"faults: [{kind: command, inject: []}]", "needs the name of a program"},
      {"detectors: [{name: hang, log: x, cause: hang}]", "already a detector"},
      {"detectors: [{name: mine, log: x}]", "needs a 'cause'"},
      {"detectors: [{name: mine, command: [cat]}]\nexpect: {findings: [{detector: mien}]}",
       "did you mean 'mine'"}};
  for (const auto& [yaml, error] : errors) {
    const Reply reply = run_scenario(yaml);
    EXPECT_TRUE(exited(reply, 2)) << yaml;
    EXPECT_THAT(reply.errors, HasSubstr(error));
  }
}

}  // namespace
}  // namespace stressrig::test
