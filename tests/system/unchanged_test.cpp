// The differential test: a job does the same under `watch` as it does bare.

#include <re2/re2.h>

#include "core/text.h"
#include "tests/support/bare_and_watched.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

std::string name_of_habit(const testing::TestParamInfo<std::string>& habit) {
  return habit.param;
}

class Unchanged : public BareAndWatched {
 protected:
  void SetUp() override { env["PYTHONPATH"] = source_dir() / "probe/python"; }

  /// What the terminal shows, and how the command ends. It must be the same in both ways.
  std::string at_terminal(const std::string& prompt, const std::string& keys, const Words& job) {
    const auto run = [&](const Words& wrapper) {
      Words command{"python3", job_file("at_terminal.py"), prompt, keys};
      command.insert(command.end(), wrapper.begin(), wrapper.end());
      command.insert(command.end(), job.begin(), job.end());
      return run_bare(command).reply.output;
    };
    const std::string bare = run({});
    EXPECT_EQ(run({build_dir() / "bin/stressrig", "watch", "--"}), bare);
    return bare;
  }
};

class UnchangedPython : public Unchanged, public testing::WithParamInterface<std::string> {};

TEST_P(UnchangedPython, Job) {
  const Reply bare =
      expect_unchanged({"python3", job_file("ordinary.py"), GetParam()}, {"--stall-timeout", "1s"});
  EXPECT_TRUE(exited(bare, GetParam() == "fails" ? 1 : 0));
}

INSTANTIATE_TEST_SUITE_P(That, UnchangedPython,
                         testing::Values("waits_in_c", "uses_every_signal", "looks_at_itself",
                                         "evaluates_in_a_thread", "syncs_its_log",
                                         "pickles_modules", "starts_workers", "leaves_a_daemon",
                                         "fails"),
                         name_of_habit);

TEST_F(Unchanged, ClosedStreamsStayClosed) {
  for (const std::string line : {"cat <&-", "cat /etc/passwd >&-", "sh -c 'echo x >&2' 2>&-"}) {
    const auto status = [&](const std::string& wrapper) {
      return run_bare({"bash", "-c", wrapper + line}).reply.code;
    };
    EXPECT_NE(status(""), 0) << line;
    EXPECT_EQ(status((build_dir() / "bin/stressrig").string() + " watch -- "), status("")) << line;
  }
}

TEST_F(Unchanged, AProgramWithAddressSanitizerStartsWhateverItsOptions) {
  const fs::path program = scratch.path() / "program";
  const fs::path source = scratch.write("program.c", "int main(void) { return 7; }");
  if (run_bare({"sh", "-c", R"(gcc -fsanitize=address "$0" -o "$1")", source, program})
          .reply.code != 0) {
    GTEST_SKIP() << "needs gcc with AddressSanitizer";
  }
  EXPECT_TRUE(
      exited(expect_unchanged({"sh", "-c", R"(ASAN_OPTIONS=detect_leaks=0 "$0")", program}), 7));
}

TEST_F(Unchanged, KeysReachAPager) {
  if (!find_in_path("less")) GTEST_SKIP() << "needs less";
  std::string lines;
  for (int line = 0; line < 99; ++line) lines += "text\n";
  EXPECT_THAT(at_terminal("book\x1b", "q", {"less", "-Psbook", scratch.write("long", lines)}),
              HasSubstr("exit 0 cooked True"));
}

TEST_F(Unchanged, KeysReachAProgramThatTakesItsTerminalFromItsOutput) {
  for (const std::string terminal : {"2", "os.open(os.ttyname(2), os.O_RDONLY)"}) {
    const std::string script = fmt::format(R"(
import os, termios, tty
keys = {}
before = termios.tcgetattr(1)
tty.setraw(1)
os.write(1, b"ready\n")
key = os.read(keys, 1)
termios.tcsetattr(1, termios.TCSANOW, before)
print("got", key, os.tcgetpgrp(2) == os.getpgrp()))",
                                           terminal);
    EXPECT_THAT(at_terminal("ready", "k", {"python3", "-c", script}),
                HasSubstr("got b'k' True\\r\\n\"\nexit 0 cooked True"));
  }
}

TEST_F(Unchanged, ALineCanBeReadThroughStandardError) {
  for (const std::string read :
       {"read -r x <&2", "read -r x </dev/stderr", "x=$(head -n 1 <&2)",
        R"sh(x=$(python3 -c 'print(open("/dev/stderr").readline().strip())'))sh"}) {
    EXPECT_THAT(at_terminal("ready", "abc\n",
                            {"bash", "-c", fmt::format("echo -n ready; {}; echo got $x", read)}),
                HasSubstr("got abc"));
  }
}

class StackUnchanged : public BareAndWatched, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    use_stack("torch", "torch");
    env["GLOO_SOCKET_IFNAME"] = "lo";
    env["TORCHINDUCTOR_CACHE_DIR"] = scratch.path() / "inductor";
  }
};

TEST_P(StackUnchanged, Job) {
  EXPECT_TRUE(exited(expect_unchanged({"python3", job_file("ordinary_torch.py"), GetParam()}), 0));
}

INSTANTIATE_TEST_SUITE_P(That, StackUnchanged,
                         testing::Values("breaks_off_its_loader", "has_curious_objects",
                                         "logs_its_operators", "transforms_functions",
                                         "compiles_a_full_graph", "compiles_its_loop",
                                         "gets_warnings", "is_interrupted_by_its_timer",
                                         "trains_two_replicas"),
                         name_of_habit);

TEST_F(StackUnchanged, TheOptionalChecksAreInvisibleToTheJobsModes) {
  EXPECT_TRUE(
      exited(expect_unchanged({"python3", job_file("ordinary_torch.py"), "logs_its_operators"},
                              {"--check-gradients", "--digest-every", "1"}),
             0));
}

TEST_F(StackUnchanged, AFullGraphCompilesUnderRunToo) {
  EXPECT_TRUE(exited(
      run_scenario(fmt::format("cluster: {{ranks_per_node: 1}}\nexpect: {{outcome: completed}}\n"
                               "workload: {{command: [python3, '{}', compiles_a_full_graph]}}",
                               job_file("ordinary_torch.py"))),
      0));
}

/// Test suites that others wrote.
class LongUnchanged : public BareAndWatched {
 protected:
  /// Every test must end in the same way, and at least `least` must pass.
  void expect_same_results(const Words& command, int least) {
    const auto results = [](const Outcome& outcome) {
      static const RE2 kResult(R"((?m)^(\S.*) \.\.\. (ok|skipped|FAIL|ERROR|expected failure))");
      Words found;
      const std::string text = outcome.reply.output + outcome.reply.errors;
      re2::StringPiece rest(text);
      for (std::string test, result; RE2::FindAndConsume(&rest, kResult, &test, &result);) {
        found.push_back(fmt::format("{}: {}", test, result));
      }
      std::ranges::sort(found);
      return found;
    };
    const Outcome bare = run_bare(command);
    const Outcome watched = run_watched(command);
    const Words expected = results(bare);
    Words differences;
    std::ranges::set_symmetric_difference(expected, results(watched),
                                          std::back_inserter(differences));
    EXPECT_THAT(differences, testing::IsEmpty());
    EXPECT_EQ(watched.reply.code, bare.reply.code);
    EXPECT_EQ(watched.survivors, bare.survivors);
    const auto passed =
        std::ranges::count_if(expected, [](const auto& each) { return each.ends_with(": ok"); });
    EXPECT_GE(passed, least) << bare.reply.errors.substr(0, 2000);
    std::cout << expected.size() << " tests compared, of which " << passed << " pass\n";
  }

  void run_cpython_tests(const Words& modules, int least) {
    use_stack("cpython", "test.test_os");
    if (IsSkipped()) return;
    Words command{"python3", "-m", "test", "--verbose"};
    command.insert(command.end(), modules.begin(), modules.end());
    expect_same_results(command, least);
  }
};

TEST_F(LongUnchanged, CPythonsTestsOfFilesAndTerminals) {
  run_cpython_tests({"test_os", "test_posix", "test_fcntl", "test_pty", "test_select", "test_poll",
                     "test_mmap", "test_fileio", "test_shutil", "test_resource", "test_tempfile"},
                    700);
}

TEST_F(LongUnchanged, CPythonsTestsOfSignalsAndProcesses) {
  run_cpython_tests({"test_signal", "test_subprocess", "test_wait3", "test_wait4", "test_fork1",
                     "test_faulthandler", "test_threading", "test_atexit"},
                    450);
}

TEST_F(LongUnchanged, CPythonsTestsOfMultiprocessing) {
  run_cpython_tests({"test_multiprocessing_fork", "test_multiprocessing_spawn"}, 500);
}

TEST_F(LongUnchanged, PyTorchsTestsOfDistributedTraining) {
  use_stack("large", "expecttest");
  if (!IsSkipped()) expect_same_results({"python3", job_file("torch_suite.py")}, 10);
}

TEST_F(LongUnchanged, AcceleratesTestScripts) {
  use_stack("torch", "accelerate");
  if (IsSkipped()) return;
  for (const std::string script : {"test_script", "test_sync", "test_ops"}) {
    EXPECT_TRUE(
        exited(expect_unchanged({"python3", "-m", "accelerate.test_utils.scripts." + script}), 0));
  }
}

TEST_F(LongUnchanged, AJobSurvivesHavingItsStacksReadAHundredTimes) {
  env["PYTHONPATH"] = source_dir() / "probe/python";
  for (int run = 0; run < 34; ++run) {
    ASSERT_TRUE(exited(run_watched({"python3", job_file("ordinary.py"), "evaluates_in_a_thread"},
                                   {"--stall-timeout", "1s"})
                           .reply,
                       0));
  }
}

}  // namespace
}  // namespace stressrig::test
