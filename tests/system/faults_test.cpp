// What each fault does, as the job sees it.

#include <array>
#include <bit>

#include "core/error.h"
#include "core/text.h"
#include "tests/support/ordinary_user.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;

using Triggers = Rig;

TEST_F(Triggers, LandOnTheExactStep) {
  const std::map<std::string, int> steps_by_trigger{{"{step: 0}", 0},
                                                    {"{step: 1}", 1},
                                                    {"{step: 30}", 30},
                                                    {"{epoch: 2}", 20},
                                                    {"{step: 7, phase: backward}", 7}};
  for (const auto& [trigger, steps] : steps_by_trigger) {
    const Document result =
        run_scenario("faults: [{kind: kill, target: {rank: 1}, at: " + trigger + "}]").result();
    EXPECT_EQ(result["verdict"], "pass") << trigger;
    EXPECT_EQ(result["faults"][0]["step"], steps);
    EXPECT_EQ(result["ranks"][1]["steps"], steps);
    EXPECT_EQ(diagnosis_in(result), "process_killed on rank 1 trainer: process_killed") << trigger;
  }
}

TEST_F(Triggers, HitSeveralRanksAtOnce) {
  const Document result = run_scenario(
                              "cluster: {ranks_per_node: 3}\nfaults: [{kind: kill, target: {rank: "
                              "[1, 2]}, at: {step: 5}}]")
                              .result();
  EXPECT_EQ(result["verdict"], "pass");
  EXPECT_EQ(result["ranks"][1]["steps"], 5);
  EXPECT_EQ(result["ranks"][2]["steps"], 5);
  EXPECT_EQ(result["ranks"][0]["symptoms"], Document{"peer_disconnected"});
}

TEST_F(Triggers, TwoKillsTakeTwoWorkers) {
  const Document faults =
      run_scenario(
          "faults: [&kill {kind: kill, target: {process: loader_worker}, at: {step: 3}}, *kill]")
          .result()["faults"];
  EXPECT_EQ(faults[1]["fired"], true);
  EXPECT_NE(faults[0]["evidence"], faults[1]["evidence"]);
}

TEST_F(Triggers, FollowTheClock) {
  use_victim("unruly");
  const Document result =
      run_scenario("cluster: {ranks_per_node: 1}\nfaults: [{kind: kill, at: {time: 300ms}}]")
          .result();
  EXPECT_GE(result["faults"][0]["time_s"].get<double>(), 0.3);
  EXPECT_EQ(result["ranks"][0]["signal"], "SIGKILL");
}

using Survivors = Rig;

TEST_F(Survivors, AreEndedAfterTheirGraceAndNeverBlamed) {
  use_victim("unruly");
  const Reply reply = run_scenario(R"(
survivor_grace: 200ms
faults: [{kind: kill, target: {rank: 1}, at: {step: 3}}]
expect: {ranks: {0: {signal: SIGKILL}}}
)");
  EXPECT_TRUE(exited(reply, 1));
  EXPECT_EQ(reply.result()["ranks"][0]["ended_by_harness"], true);
  EXPECT_EQ(diagnosis_in(reply.result()), "process_killed on rank 1 trainer: process_killed");
}

class FileFaults : public Rig {
 protected:
  /// What each way of reading a file gives under `fault`.
  Words read_under(const std::string& fault, const std::string& verdict = "pass") {
    use_victim("reads");
    const fs::path file = scratch.write("my data/é.txt", "abcdefgh");
    env["VICTIM_FILE"] = file;
    Running job = start_scenario("cluster: {ranks_per_node: 1}\nfaults: [{" + fault + "}]");
    EXPECT_EQ(job.finish().result()["verdict"], verdict);
    EXPECT_EQ(read_file(file), "abcdefgh");
    Words lines = split(trim(read_file(job.run_folder() / "logs/attempt-1/rank-0.log")), '\n');
    EXPECT_EQ(lines.size(), 5U);
    return lines;
  }
};

TEST_F(FileFaults, FailEveryWayOfOpeningAndReading) {
  EXPECT_THAT(read_under("kind: read_error, path: 'my data/*'"),
              Each(EndsWith("Input/output error")));
  EXPECT_THAT(read_under("kind: read_error, call: open, errno: ESTALE, path: 'my data/*.txt'"),
              Each(EndsWith("Stale file handle")));
}

TEST_F(FileFaults, FlipExactlyOneBitOfEachRead) {
  env["VICTIM_HEX"] = "1";
  const auto sound = std::bit_cast<uint64_t>(std::array{'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'});
  const std::string whole_read = "8 bytes: ";
  for (const std::string& line : read_under("kind: corrupt_read, mode: flip, path: 'my data/*'")) {
    ASSERT_THAT(line, testing::StartsWith(whole_read));
    EXPECT_EQ(std::popcount(sound ^ std::stoull(line.substr(whole_read.size()), nullptr, 16)), 1)
        << line;
  }
}

TEST_F(FileFaults, ZeroWhatIsRead) {
  EXPECT_THAT(read_under("kind: corrupt_read, mode: zero, path: 'my data/*'"),
              Each(EndsWith(": ________")));
}

TEST_F(FileFaults, StopAtTheirCount) {
  EXPECT_EQ(read_under("kind: corrupt_read, mode: truncate, count: 1, path: 'my data/*'").front(),
            "pread: abcd");
  EXPECT_THAT(read_under("kind: read_error, count: 2, path: 'my data/*'"),
              testing::ElementsAre(EndsWith("error"), EndsWith("error"), "read: abcdefgh",
                                   "readv: abcdefgh", "fread: abcdefgh"));
}

TEST_F(FileFaults, ThatMatchNothingAreInconclusive) {
  EXPECT_THAT(read_under("kind: read_error, path: 'my data/*.jpg'", "inconclusive"),
              Each(EndsWith("abcdefgh")));
}

TEST_F(FileFaults, FollowTheSeed) {
  const auto failing_file = [&](const char* seed) {
    Running job = start({"run", "flaky_read", "--seed", seed});
    job.finish();
    const std::string log = read_file(job.run_folder() / "logs/attempt-1/rank-1.log");
    return log.substr(log.find("sample-"), 17);
  };
  EXPECT_EQ(failing_file("1"), failing_file("1"));
  EXPECT_NE(failing_file("1"), failing_file("2"));
}

using Limits = Rig;

TEST_F(Limits, APlainKillUnderTheEnforcerIsNoOom) {
  if (const auto why = no_ordinary_user()) GTEST_SKIP() << *why;
  ordinary_user = true;
  EXPECT_EQ(diagnosis_in(stressrig({"run", "--json", "kill_under_limit"}).result()),
            "process_killed on rank 1 trainer: process_killed");
}

TEST_F(Limits, GiveARankItsOwnSmallShm) {
  if (stressrig({"doctor", "--json"})
          .json()["nodes"][0]["features"]["no_mount_namespace"]
          .is_string()) {
    GTEST_SKIP() << "needs a mount namespace";
  }
  use_victim("unruly");
  const Running job = start_scenario("cluster: {ranks_per_node: 1, limits: {shm: 2MiB}}");
  EXPECT_EQ(fs::space(fmt::format("/proc/{}/root/dev/shm", job.await_process(0).pid())).capacity,
            2U << 20);
  EXPECT_NE(fs::space("/dev/shm").capacity, 2U << 20);
}

TEST_F(Limits, AHogLargerThanTheHostIsRefused) {
  const Reply reply =
      run_scenario("faults: [{kind: memory_pressure, size: 100TiB, at: {step: 2}}]");
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_THAT(reply.errors, HasSubstr("this host can spare only"));
}

}  // namespace
}  // namespace stressrig::test
