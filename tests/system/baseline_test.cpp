// `run --baseline`, `diff`, and what a full disk does to them.

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include <set>

#include "core/text.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Baselines : public Rig {
 protected:
  Reply run(const Words& more) {
    Words arguments{"run", "--json", "ddp_peer_oom_restarted", "--baseline", folder};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return stressrig(arguments);
  }

  void edit(const Document& patch) {
    Document baseline = Document::parse(read_file(file));
    baseline.merge_patch(patch);
    replace_file(file, baseline.dump());
  }

  fs::path folder = scratch.path() / "baselines";
  fs::path file = folder / "ddp_peer_oom_restarted.json";
};

TEST_F(Baselines, AreStableAndHoldNothingOfOneRun) {
  ASSERT_TRUE(exited(run({"--update-baseline", "--repeat", "2"}), 0));
  const std::string first = read_file(file);
  EXPECT_THAT(first, AllOf(HasSubstr("host_oom"), HasSubstr("libtorch"),
                           Not(HasSubstr("127.0.0.1")), Not(HasSubstr("/"))));
  EXPECT_LT(first.size(), 1000U);
  // A busy machine must not decide these.
  EXPECT_TRUE(exited(run({"--update-baseline", "--slack", "1h"}), 0));
  EXPECT_EQ(read_file(file), first);
  const Reply again = run({"--slack", "1h"});
  EXPECT_TRUE(exited(again, 0));
  EXPECT_EQ(again.result()["checks"].back()["expect"], "baseline");
}

TEST_F(Baselines, FailAnotherFailureAndAWorseRecoveryUntilTheyAreUpdated) {
  ASSERT_TRUE(exited(run({"--update-baseline"}), 0));
  const fs::path old = scratch.write("old/any name.json", read_file(file)).parent_path();
  const Words changed{"--set", "faults.0.kind=kill",        "--set", "workload.checkpoint.every=7",
                      "--set", "expect={same_result: true}"};
  const Reply reply = run(changed);
  EXPECT_TRUE(exited(reply, 1));
  EXPECT_THAT(reply.errors, AllOf(HasSubstr("baseline.cause: wanted host_oom, got process_killed"),
                                  HasSubstr("baseline.recovery.lost_steps: wanted 2, got 5")));

  Words accepting = changed;
  accepting.emplace_back("--update-baseline");
  EXPECT_TRUE(exited(run(accepting), 0));
  const Reply diff = stressrig({"diff", old, folder});
  EXPECT_TRUE(exited(diff, 1));
  EXPECT_THAT(diff.output, AllOf(HasSubstr("The cause was host_oom, and is now process_killed."),
                                 HasSubstr("The number of lost steps was 2, and is now 5.")));
  EXPECT_TRUE(exited(stressrig({"diff", folder, file}), 0));
}

TEST_F(Baselines, FailASlowerDiagnosisOrDowntime) {
  ASSERT_TRUE(exited(run({"--update-baseline"}), 0));
  edit({{"detection_s", 0}, {"recovery", {{"downtime_s", 0}}}});
  const Reply reply = run({"--slack", "0s"});
  EXPECT_TRUE(exited(reply, 1));
  EXPECT_THAT(reply.errors,
              AllOf(HasSubstr("baseline.detection"), HasSubstr("baseline.recovery.downtime")));
}

TEST_F(Baselines, AMissingOrBrokenOneIsNoPass) {
  EXPECT_TRUE(exited(run({}), 2));
  fs::create_directory(folder);
  const Reply missing = run({});
  EXPECT_TRUE(exited(missing, 3));
  EXPECT_THAT(missing.errors, HasSubstr("--update-baseline creates it"));

  EXPECT_TRUE(exited(run({"--update-baseline", "--set", "expect.outcome=hung"}), 1));
  EXPECT_FALSE(fs::exists(file));

  for (const auto& [text, why] : {std::pair{R"({"format": 2, "kind": "baseline"})", "has format 2"},
                                  {"<<<<<<< HEAD\n{", "is damaged"}}) {
    replace_file(file, text);
    const Reply reply = run({"--update-baseline"});
    EXPECT_TRUE(exited(reply, 2));
    EXPECT_THAT(reply.errors, AllOf(HasSubstr(file.string()), HasSubstr(why)));
    EXPECT_EQ(read_file(file), text);
  }
}

TEST_F(Baselines, DiffTakesTheLatestRunOfEachScenario) {
  const fs::path stored = source_dir() / "tests/data/format-1";
  const fs::path out = scratch.path() / "runs";
  ASSERT_TRUE(exited(stressrig({"run", "ddp_peer_oom", "--out", out}), 0));
  const Reply same = stressrig({"diff", "--json", stored, out, "--slack", "1h"});
  EXPECT_TRUE(exited(same, 0));
  EXPECT_EQ(same.json()["compared"], 1);
  EXPECT_THAT(same.json()["missing"], testing::Contains("flaky_read"));

  ASSERT_TRUE(
      exited(stressrig({"run", "ddp_peer_oom", "--out", out, "--set", "faults.0.at.step=99"}), 3));
  EXPECT_TRUE(exited(stressrig({"diff", stored, out}), 3));
}

TEST_F(Baselines, ThoseOfFormat1StillHold) {
  EXPECT_TRUE(exited(stressrig({"run", "kill_and_resume", "--slack", "1h", "--baseline",
                                source_dir() / "tests/data/baselines-1"}),
                     0));
}

TEST_F(Baselines, TheCommittedOnesCoverTheCatalogueAndGiveTheCommittedPage) {
  const fs::path results = source_dir() / "results";
  std::set<std::string> covered;
  for (const fs::path& path : list_folder(results / "baselines")) {
    covered.insert(Document::parse(read_file(path))["scenario"].get<std::string>());
  }
  for (const Document all = stressrig({"list", "--json"}).json()["scenarios"];
       const Document& each : all) {
    const auto name = each["name"].get<std::string>();
    // No baseline is made up for what has not run on a GPU.
    if (fs::exists(source_dir() / "scenarios/gpu" / (name + ".yaml"))) continue;
    EXPECT_THAT(covered, testing::Contains(name));
  }
  const fs::path page = scratch.path() / "page.md";
  ASSERT_TRUE(exited(stressrig({"report", results / "baselines", results / "baselines-torch-2.16",
                                "--stacks-page", page}),
                     0));
  EXPECT_EQ(read_file(page), read_file(results / "README.md"));
}

TEST_F(Baselines, RepeatsGiveAFlakinessFigure) {
  // Every second run fails, and each outcome is allowed.
  env["MARK"] = scratch.path() / "mark";
  const std::string scenario = R"(
name: flaky
cluster: {ranks_per_node: 1}
workload: {command: [sh, -c, 'rm "$MARK" 2>/dev/null || ! touch "$MARK"']}
expect: {outcome: [completed, failed]})";
  const Reply reply = run_scenario(scenario, {"--repeat", "4"});
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.json()["flakiness"][0]["flakiness"], 0.5);
  EXPECT_TRUE(exited(run_scenario(scenario, {"--repeat", "4", "--max-flakiness", "0.25"}), 1));
  EXPECT_TRUE(exited(
      run_scenario(scenario, {"--repeat", "2", "--baseline", folder, "--update-baseline"}), 3));
  EXPECT_THAT(list_folder(folder), testing::IsEmpty());
}

/// A real file system of 4 MiB, which only this test and its children see.
class FullDisk : public Rig {
 protected:
  void SetUp() override {
    fs::create_directory(disk);
    if (unshare(CLONE_NEWNS) != 0 ||
        mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=4m,nr_inodes=200") != 0) {
      GTEST_SKIP() << "needs to mount a tmpfs";
    }
  }
  void TearDown() override { umount2(disk.c_str(), MNT_DETACH); }

  void leave_free(uint64_t pages) const {
    fs::remove(disk / "filler");
    struct statvfs room{};
    statvfs(disk.c_str(), &room);
    replace_file(disk / "filler", std::string((room.f_bavail - pages) * room.f_bsize, 'x'));
  }

  Reply run(const std::string& step, const fs::path& out) {
    return stressrig({"run", "worker_killed", "--set", "faults.0.at.step=" + step, "--set",
                      "expect={outcome: failed}", "--out", out, "--baseline", disk / "baselines",
                      "--update-baseline", "--junit", disk / "junit.xml"});
  }

  std::map<fs::path, std::string> contents() const {
    std::map<fs::path, std::string> all;
    for (const fs::path& path : files_below(disk)) all[path] = read_file(path);
    return all;
  }

  fs::path disk = scratch.path() / "disk";
};

TEST_F(FullDisk, GivesExit3AndDamagesNothingWhereverItStrikes) {
  ASSERT_TRUE(exited(run("10", disk / "runs"), 0));
  std::map<fs::path, std::string> before = contents();
  // These tell of the latest command, and are replaced whole or not at all.
  before.erase(disk / "junit.xml");
  before.erase(disk / "runs/index.html");
  const auto expect_clean_refusal = [&](const Reply& reply) {
    EXPECT_TRUE(exited(reply, 3));
    EXPECT_THAT(reply.output + reply.errors, HasSubstr("No space left on device"));
    for (const auto& [path, content] : before) EXPECT_EQ(read_file(path), content) << path;
    EXPECT_THAT(read_file(disk / "junit.xml"), testing::EndsWith("</testsuites>\n"));
    for (const auto& [path, content] : contents()) {
      EXPECT_NE(path.extension(), ".new");
      if (path.filename() == "result.json" && !before.contains(path)) {
        EXPECT_EQ(Document::parse(content)["verdict"], "inconclusive");
      }
    }
  };
  for (const uint64_t pages : {0U, 1U, 2U, 4U, 8U, 12U}) {
    leave_free(pages);
    expect_clean_refusal(run("11", disk / "runs"));
  }
  leave_free(0);
  expect_clean_refusal(run("11", scratch.path() / "elsewhere"));
  for (int i = 0; Fd(open((disk / std::to_string(i)).c_str(), O_CREAT | O_CLOEXEC, 0600)); ++i) {
  }
  expect_clean_refusal(run("11", disk / "new folder"));
}

}  // namespace
}  // namespace stressrig::test
