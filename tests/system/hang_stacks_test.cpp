// The stacks that a hang leaves in the record, and that taking them does the job no harm.

#include <csignal>

#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class HangTraces : public Rig {
 protected:
  void SetUp() override { env["PYTHONPATH"] = source_dir() / "probe/python"; }

  static std::string stacks_in(const Running& job) {
    return try_read_file(job.run_folder() / "stacks/attempt-1/rank-0.txt").value_or("");
  }

  static std::string await_stacks(const Running& job, const std::string& text = "Native") {
    EXPECT_TRUE(eventually([&] { return stacks_in(job).find(text) != std::string::npos; }))
        << stacks_in(job) << job.errors();
    return stacks_in(job);
  }

  /// It takes some steps, runs `rest`, and ends within minutes.
  Words job_that(const std::string& rest) {
    return {"python3", scratch.write("jöb.py", R"(import os, signal, sys, threading, time, stressrig
def train():
    for _ in range(20):
        time.sleep(0.005)
        stressrig.step()
train()
)" + rest)};
  }

  Running run_to_its_end(const Words& command) {
    return start_scenario(
        fmt::format("cluster: {{ranks_per_node: 1}}\nstall_timeout: 1s\nhang_grace: 1m\n"
                    "expect: {{outcome: completed}}\nworkload: {{command: {}}}",
                    Document(command).dump()));
  }
};

class PythonTraces : public HangTraces, public testing::WithParamInterface<std::string> {};

TEST_P(PythonTraces, AreWhatPythonItselfWouldSay) {
  use_stack(GetParam(), "sys");
  Running job = start_watch(job_that(R"(
import multiprocessing, traceback
def wait():
    time.sleep(100)
def far_down():
)" + std::string(300, '\n') + R"(    for _ in [
        1,
    ]:
        lines = [f", line {each.lineno} in {each.name}" for each in traceback.extract_stack()]; print(*lines, sep="\n", flush=True); wait()
multiprocessing.get_context("fork").Process(target=wait, daemon=True).start()
threading.Thread(target=lambda: wait(), daemon=True).start()
far_down()
)"));
  const std::string stacks = await_stacks(job);
  kill(job.await({{"type", "start"}, {"process", "loader_worker"}})["pid"], SIGKILL);
  job.await_process(0).send_signal(SIGKILL);
  const Words lines = split(trim(job.finish().output), '\n');
  EXPECT_EQ(lines.size(), 2U);
  for (const std::string& line : lines) EXPECT_THAT(stacks, HasSubstr("j\\u00f6b.py\"" + line));
  EXPECT_THAT(stacks, HasSubstr("line 10 in wait"));
  EXPECT_THAT(stacks, HasSubstr(" in <lambda>"));
  EXPECT_THAT(stacks, testing::ContainsRegex("In the loader_worker.*line 10 in wait"));
  EXPECT_THAT(stacks, HasSubstr("none, because taking it needs a signal"));
  EXPECT_THAT(stacks, Not(HasSubstr("_stressrig_hook")));
}

INSTANTIATE_TEST_SUITE_P(Of, PythonTraces, testing::Values("usual"),
                         [](const auto& stack) { return stack.param; });
INSTANTIATE_TEST_SUITE_P(Stack, PythonTraces, testing::Values("oldest", "torch"),
                         [](const auto& stack) { return stack.param; });
INSTANTIATE_TEST_SUITE_P(Long, PythonTraces,
                         testing::Values("py310", "py311", "py313", "py314", "py315"),
                         [](const auto& stack) { return stack.param; });

TEST_F(HangTraces, AStoppedJobIsReadAndStaysStopped) {
  Running job = start_watch(job_that("os.kill(os.getpid(), signal.SIGSTOP)\nprint('went on')"));
  EXPECT_THAT(await_stacks(job), HasSubstr("line 7 in <module>"));
  const Process trainer = job.await_process(0);
  EXPECT_EQ(trainer.stat().value_or(ProcessStat{}).state, 'T');
  trainer.send_signal(SIGKILL);
  EXPECT_EQ(job.finish().output, "");
}

TEST_F(HangTraces, TheLatestHangsAreKept) {
  // Each pause lasts until its stack is in the record.
  const Words command = job_that(R"(
import glob
def saved(name):
    return any(name in open(file).read() for file in glob.glob("results/*/*/*/stacks/*/*.txt"))
for number in range(10):
    exec(f'def pause_{number}(): time.sleep(2)')
    for _ in range(10):
        globals()[f"pause_{number}"]()
        train()
        if saved(f"pause_{number}"): break
)");
  Running job = start({"watch", "--stall-timeout", "1s", command[0], command[1]});
  EXPECT_TRUE(exited(job.finish(), 0));
  EXPECT_THAT(stacks_in(job), HasSubstr("pause_9"));
  EXPECT_THAT(stacks_in(job), HasSubstr("pause_2"));
  EXPECT_THAT(stacks_in(job), Not(HasSubstr("pause_1")));
}

TEST_F(HangTraces, TheNativeOneIsAnOptIn) {
  const Words command = job_that("threading.Event().wait(100)");
  Running job = start({"watch", "--native-stacks", command[0], command[1]});
  EXPECT_THAT(await_stacks(job), HasSubstr("__libc_start_main"));
  job.await_process(0).send_signal(SIGKILL);
  job.finish();
}

TEST_F(HangTraces, RunsSignalSparesAWaitInCAndTheJobsOwnHandler) {
  for (const auto& [habit, output, reason] :
       {std::tuple("waits_in_c", "returned 0\nreturned 0\n", "a signal would cut short"),
        std::tuple("uses_every_signal", "caught []\n", "the job has taken over the signal")}) {
    Running job = run_to_its_end({"python3", job_file("ordinary.py"), habit});
    EXPECT_EQ(job.finish().result()["outcome"], "completed");
    EXPECT_EQ(read_file(job.run_folder() / "logs/attempt-1/rank-0.log"), output);
    EXPECT_THAT(stacks_in(job), HasSubstr(reason));
  }
}

TEST_F(HangTraces, RunsSignalDoesNotCrashAJobWithWrongUnwindTables) {
  Running job = run_to_its_end({build_dir() / "tests/bad_unwind_tables"});
  EXPECT_EQ(job.finish().result()["outcome"], "completed");
  EXPECT_THAT(stacks_in(job), HasSubstr(" in bad_unwind_tables"));
}

}  // namespace
}  // namespace stressrig::test
