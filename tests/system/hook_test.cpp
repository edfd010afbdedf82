// The Python hook stays out of the way, and the module reports by itself.

#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

constexpr const char* kCallbackList = R"(
class CallbackList:
  def on_train_begin(self, *_): pass
  on_train_batch_begin = on_train_batch_end = on_epoch_end = on_train_end = on_train_begin
)";

class Hook : public Rig, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { use_stack(GetParam(), "sys"); }

  /// The script must print the same under stressrig as without.
  std::string expect_unchanged(const std::string& script, const std::string& wrapper = "") {
    const Words command{"bash", "-c", wrapper + "python3 \"$0\"; exit $?",
                        scratch.write("job.py", script)};
    const Captured bare = capture({.argv = command, .env = env}, kTimeout);
    const Reply watched = start_watch(command).finish();
    EXPECT_TRUE(exited(watched, 0));
    EXPECT_EQ(watched.output, bare.output);
    EXPECT_EQ(watched.errors, bare.errors);
    return watched.output;
  }
};

TEST_P(Hook, KeepsTheUsersSitecustomizeAndPath) {
  const std::string site = scratch.write("site/sitecustomize.py", "MINE = 42").parent_path();
  const std::string script = "import sys, sitecustomize\nprint(sitecustomize.MINE, sys.path)";
  EXPECT_TRUE(expect_unchanged(script, "export PYTHONPATH=" + site + "; ").starts_with("42 "));
  env["PYTHONPATH"] = site;
  EXPECT_TRUE(expect_unchanged(script).starts_with("42 "));
}

TEST_P(Hook, KeepsTheUsersPreload) {
  const std::string script = "print('libanl' in open('/proc/self/maps').read())";
  EXPECT_EQ(expect_unchanged(script), "False\n");
  EXPECT_EQ(expect_unchanged(script, "export LD_PRELOAD=libanl.so.1; "), "True\n");
  env["LD_PRELOAD"] = "libanl.so.1";
  EXPECT_EQ(expect_unchanged(script), "True\n");
}

TEST_P(Hook, ImportsNoFrameworkAndSurvivesOneThatItDoesNotUnderstand) {
  expects_hook_errors = true;
  scratch.write("torch.py", "print('torch is imported')\noptim = 3");
  scratch.write("keras/callbacks.py",
                "class CallbackList:\n  def on_train_begin(self): return 1\n"
                "  def on_train_batch_end(self, batch): return 2");
  EXPECT_EQ(expect_unchanged(R"(
print("start")
import torch, keras.callbacks
calls = keras.callbacks.CallbackList()
print(calls.on_train_begin(), calls.on_train_batch_end("no number"))
)"),
            "start\ntorch is imported\n1 2\n");
}

TEST_P(Hook, CountsTheErrorsThatItDrops) {
  expects_hook_errors = true;
  scratch.write("keras/callbacks.py", kCallbackList);
  Running job = start_watch({"python3", scratch.write("job.py", R"(
import keras.callbacks
calls = keras.callbacks.CallbackList()
calls.on_train_begin()
for _ in range(20): calls.on_train_batch_end("no number")
)")});
  EXPECT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(job.stored_result()["hook_errors"], 20);
  EXPECT_THAT(job.await({{"key", "hook_error"}})["value"].get<std::string>(),
              testing::ContainsRegex("keras_fit.py:[0-9]+: ValueError"));
}

TEST_P(Hook, LetsThroughWhatASignalHandlerRaisesInsideIt) {
  scratch.write("keras/callbacks.py", kCallbackList);
  scratch.write("job.py", R"(
import signal, keras.callbacks
def refuse(number, frame): raise RuntimeError("from the handler")
signal.signal(signal.SIGUSR1, refuse)
keras.callbacks.CallbackList().on_train_begin()
)");
  const Reply reply = run_scenario(R"(
cluster: {ranks_per_node: 1}
workload: {command: [python3, job.py]}
faults: [{kind: kill, signal: USR1}]
expect: {ranks: {0: {exit_code: 1}}})");
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.errors, testing::HasSubstr("RuntimeError: from the handler"));
}

TEST_P(Hook, TheModuleReportsProgressAndDoesNothingOutside) {
  fs::copy_file(build_dir() / "share/stressrig/python/stressrig.py",
                scratch.path() / "stressrig.py");
  EXPECT_EQ(expect_unchanged(R"(
import stressrig
stressrig.resume(100, 10)
stressrig.begin(120)
for step in range(20):
    stressrig.phase("backward")
    stressrig.step()
stressrig.epoch()
print("done")
)"),
            "done\n");
  const Reply reply = run_scenario(R"(
cluster: {ranks_per_node: 1}
workload: {command: [python3, job.py]}
faults: [{kind: kill, at: {step: 107, phase: backward}}]
expect: {ranks: {0: {signal: KILL, steps: 107}}})");
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.result()["ranks"][0]["epochs"], 10);
  EXPECT_TRUE(
      exited(run_scenario("cluster: {ranks_per_node: 1}\nworkload: {command: [python3, job.py]}\n"
                          "faults: [{kind: kill, at: {step: 5}}]"),
             3))
      << "that step was skipped";
}

INSTANTIATE_TEST_SUITE_P(Python, Hook, testing::Values("usual"),
                         [](const auto& stack) { return stack.param; });
INSTANTIATE_TEST_SUITE_P(Stack, Hook, testing::Values("oldest"),
                         [](const auto& stack) { return stack.param; });

}  // namespace
}  // namespace stressrig::test
