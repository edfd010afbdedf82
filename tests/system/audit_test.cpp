// `stressrig audit`, on a job without PyTorch that saves in sound and in flawed ways.

#include <fmt/format.h>

#include <csignal>
#include <pugixml.hpp>

#include "tests/support/audit_rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

class Audit : public AuditRig {
 protected:
  Audit() { env["PYTHONPATH"] = source_dir() / "probe/python"; }

  Reply audit_files(const std::string& way, const Words& flags = {}) {
    return audit(flags, {"python3", job_file("saves_files.py"), kWork, way});
  }
};

TEST_F(Audit, ASoundSavePassesEveryCheck) {
  for (const char* way : {"safe", "folders", "logs", "logs_in_thread", "ignores_status"}) {
    const Reply reply = audit_files(way, {"--require-power-loss"});
    ASSERT_TRUE(exited(reply, 0)) << way;
    EXPECT_EQ(reply.json()["save_steps"].dump(), "[4,8,12]") << way;
    ASSERT_EQ(reply.json()["checks"].size(), 5U);
    for (const Document audited = reply.json(); const Document& check : audited["checks"]) {
      EXPECT_EQ(check["verdict"], "pass") << way << check["name"];
      EXPECT_GT(check["tried"], 0) << way << check["name"];
    }
  }
}

struct SeededSave {
  const char* way;
  const char* check;
  /// The first unsafe point.
  const char* found;
};

class AuditOfAFlaw : public Audit, public testing::WithParamInterface<SeededSave> {};

TEST_P(AuditOfAFlaw, NamesItAndEachUnsafePointReproduces) {
  const auto& [way, name, found] = GetParam();
  const Reply reply = audit_files(way, {"--only", name, "--require-power-loss"});
  ASSERT_TRUE(exited(reply, 1));
  const Document check = reply.json()["checks"][0];
  ASSERT_FALSE(check["unsafe"].empty());
  const Document& first = check["unsafe"][0];
  EXPECT_EQ(first["call"].is_null()
                ? first["effect"].get<std::string>()
                : fmt::format("{} {} {}", first["effect"].get<std::string>(),
                              first["call"].get<std::string>(), first["path"].get<std::string>()),
            found);
  for (const Document& point : check["unsafe"]) expect_to_reproduce(point);
}

INSTANTIATE_TEST_SUITE_P(
    Seeded, AuditOfAFlaw,
    testing::Values(
        SeededSave{"forgets_total", "resume", "silently_wrong"},
        SeededSave{"ignores_it", "resume", "lost_checkpoint"},
        SeededSave{"sorts_names", "resume", "cannot_resume"},
        SeededSave{"in_place", "crash_points", "cannot_resume open state0.ckpt"},
        SeededSave{"copies", "crash_points", "cannot_resume open state0.ckpt"},
        SeededSave{"background", "crash_points", "cannot_resume open state0.ckpt"},
        SeededSave{"two_files", "crash_points", "silently_wrong rename state0.ckpt"},
        SeededSave{"stale_draft", "crash_points", "cannot_resume mkdir draft"},
        SeededSave{"removes_first", "crash_points", "lost_checkpoint unlink ckpt-4/state"},
        SeededSave{"reads_status", "crash_points", "cannot_resume open status"},
        SeededSave{"tears_cache", "crash_points", "cannot_resume open cache1"},
        SeededSave{"swallows_errors", "disk_full", "cannot_resume write state0.ckpt.tmp"},
        SeededSave{"unsynced", "power_loss", "cannot_resume write state0.ckpt"},
        SeededSave{"runs_mv", "power_loss", "cannot_resume write state0.ckpt"},
        SeededSave{"moves_in", "power_loss", "cannot_resume write state0.ckpt"},
        SeededSave{"unsynced_rename", "power_loss", "lost_checkpoint rename ckpt-8"}),
    [](const auto& each) { return each.param.way; });

TEST_F(Audit, RebuiltFoldersGiveTheVerdictsOfRealKills) {
  const auto effects_in = [](const Reply& reply) {
    std::string effects;
    for (const Document audited = reply.json(); const Document& check : audited["checks"]) {
      for (const Document& point : check["points"]) {
        effects += point["effect"].dump() + point["tried"].dump();
      }
    }
    return effects;
  };
  for (const char* way : {"two_files", "removes_first"}) {
    const Reply rebuilt = audit_files(way, {"--only", "crash_points,power_loss"});
    const Reply killed = audit_files(way, {"--only", "crash_points,power_loss", "--always-kill"});
    EXPECT_THAT(effects_in(rebuilt), HasSubstr("nulltrue"));
    EXPECT_EQ(effects_in(rebuilt), effects_in(killed)) << way;
  }
}

TEST_F(Audit, APowerLossIsOnlyAWarningUnlessItIsRequired) {
  const fs::path junit = scratch.path() / "junit.xml";
  const Reply reply = audit_files("unsynced", {"--junit", junit});
  ASSERT_TRUE(exited(reply, 0));
  const Document check = check_named("power_loss", reply);
  EXPECT_EQ(check["verdict"], "fail");
  EXPECT_EQ(check["required"], false);
  EXPECT_EQ(check["emulated"], true);
  EXPECT_THAT(reply.errors, HasSubstr("WARNING"));
  EXPECT_THAT(read_file(junit), HasSubstr("failures=\"0\""));
}

TEST_F(Audit, ItsReportsLeadWithTheUnsafePoint) {
  const fs::path junit = scratch.path() / "junit.xml";
  const fs::path summary = scratch.path() / "summary.md";
  const fs::path out = scratch.path() / "out";
  const Reply reply =
      audit_files("in_place", {"--only", "resume,crash_points", "--junit", junit, "--summary",
                               summary, "--out", out, "--keep-work-dir"});
  ASSERT_TRUE(exited(reply, 1));
  pugi::xml_document xml;
  ASSERT_TRUE(xml.load_file(junit.c_str()));
  EXPECT_THAT(xml.select_node("//testcase[@name='crash_points']/failure").node().text().get(),
              HasSubstr("cannot_resume from a kill after the open of state0.ckpt"));
  EXPECT_THAT(read_file(summary), HasSubstr("| crash_points | **fail** | 3 of 3 |"));
  const fs::path folder = reply.json()["dir"].get<std::string>();
  EXPECT_EQ(Document::parse(read_file(folder / "audit.json")), reply.json());
  EXPECT_THAT(read_file(folder / "report.html"), HasSubstr("class=\"strip\""));
  const fs::path record =
      check_named("crash_points", reply)["unsafe"][0]["record"].get<std::string>();
  EXPECT_EQ(read_file(record / "work/state0.ckpt"), "");
  // The trials are no results of their own.
  ASSERT_TRUE(exited(stressrig({"run", "healthy", "--out", out}), 0));
  const Reply report = stressrig({"report", out, "--junit", junit});
  EXPECT_TRUE(exited(report, 0));
  EXPECT_THAT(read_file(junit), HasSubstr("tests=\"1\""));
}

TEST_F(Audit, PassesRestartArguments) {
  EXPECT_TRUE(exited(audit_files("needs_flag", {"--only", "resume"}), 1));
  EXPECT_TRUE(exited(
      audit_files("needs_flag", {"--only", "resume,crash_points", "--restart-arg=--resume"}), 0));
}

TEST_F(Audit, FindsHowTheCommandWantsToBeStarted) {
  EXPECT_TRUE(exited(audit({"--only", "resume"}, {"python3", job_file("saves_files.py"),
                                                  "$STRESSRIG_WORK_DIR", "dislikes_rank"}),
                     0));
  EXPECT_TRUE(exited(audit_files("dislikes_rank", {"--only", "resume", "--per", "rank"}), 3));
}

TEST_F(Audit, WhatTheBudgetLeavesOutIsNoPass) {
  const std::string slow_resume =
      fmt::format("[ -e \"$0/state0.ckpt\" ] && sleep 9; exec python3 '{}' \"$0\" safe",
                  job_file("saves_files.py"));
  const Reply reply = audit({"--budget", "8s"}, {"sh", "-c", slow_resume, kWork});
  ASSERT_TRUE(exited(reply, 3));
  const Document check = check_named("crash_points", reply);
  EXPECT_EQ(check["verdict"], "inconclusive");
  EXPECT_EQ(check["tried"], 0);
  EXPECT_GT(check["total"], 0);
  EXPECT_THAT(check["summary"], HasSubstr("budget"));
  EXPECT_THAT(reply.json()["notes"].dump(), HasSubstr("left out would take up to"));
}

TEST_F(Audit, ABudgetThatSufficesChangesNoPoint) {
  const auto points_with = [&](const char* flag) {
    std::string points;
    const Reply reply = audit_files("two_files", {"--only", "crash_points", flag});
    for (const Document check = check_named("crash_points", reply);
         const Document& point : check["points"]) {
      points += point["what"].dump() + point["effect"].dump();
    }
    return points;
  };
  const std::string points = points_with("--budget=10m");
  EXPECT_THAT(points, HasSubstr("silently_wrong"));
  EXPECT_EQ(points, points_with("--ranks=1"));
}

TEST_F(Audit, SaysThatAJobSavesNothingOrFails) {
  const Reply nothing = audit_files("never");
  EXPECT_TRUE(exited(nothing, 3));
  EXPECT_THAT(nothing.json()["reason"], HasSubstr("saved nothing in its 14 steps"));
  const Reply fails = audit({}, {"python3", "-c", "import stressrig; stressrig.step(); 1 / 0"});
  EXPECT_TRUE(exited(fails, 3));
  EXPECT_THAT(fails.json()["reason"], HasSubstr("ZeroDivisionError"));
}

TEST_F(Audit, SaysThatAJobSavesOutsideAndLeavesTheUsersCheckpointAlone) {
  const fs::path folder = scratch.path() / "mine";
  const std::string mine = R"({"step": 1, "total": 1})";
  for (const char* way : {"in_place", "safe"}) {
    const fs::path file = scratch.write("mine/state0.ckpt", mine);
    const Reply reply = audit({}, {"python3", job_file("saves_files.py"), folder, way});
    EXPECT_TRUE(exited(reply, 3));
    EXPECT_THAT(reply.json()["reason"], HasSubstr("about to change " + file.string()));
    EXPECT_EQ(read_file(file), mine);
    fs::remove_all(folder);
  }
  // Neither a name nor a read shows that these are checkpoints.
  const fs::path marker = scratch.write("mine/old/DONE", "");
  for (const char* harm :
       {"rm -r \"$0\"/old", "mv \"$0\"/old \"$0\"/gone", "cp /etc/passwd \"$0\"/old/DONE"}) {
    const Reply reply = audit({}, {"sh", "-c", harm, folder});
    EXPECT_THAT(reply.json()["reason"], HasSubstr("about to change")) << harm;
    EXPECT_EQ(try_read_file(marker), "") << harm;
  }
  const Reply fresh = audit({}, {"python3", job_file("saves_files.py"), folder, "safe"});
  EXPECT_TRUE(exited(fresh, 3));
  EXPECT_THAT(fresh.json()["reason"], HasSubstr("saves outside its work folder: it wrote"));
}

TEST_F(Audit, TakesTheJobOfAScenarioAndSweepsEachRankAndNode) {
  const auto audit_job = [&](const std::string& cluster, const char* naive) {
    return stressrig(
        {"audit", "--json", "--only", "resume,crash_points", "--out", scratch.path(),
         scratch.write(
             "job.yaml",
             fmt::format("cluster: {{{}}}\nworkload: {{epochs: 1, width: 8, data: {{samples: 64, "
                         "workers: 0}}, checkpoint: {{every: 4, naive: {}}}}}",
                         cluster, naive))});
  };
  EXPECT_TRUE(exited(audit_job("ranks_per_node: 2", "false"), 0));
  for (const char* cluster : {"ranks_per_node: 2", "nodes: 2, ranks_per_node: 1"}) {
    const Reply torn = audit_job(cluster, "true");
    ASSERT_TRUE(exited(torn, 1)) << cluster;
    EXPECT_EQ(check_named("resume", torn)["verdict"], "pass") << cluster;
    const Document unsafe = check_named("crash_points", torn)["unsafe"];
    std::set<int> ranks;
    for (const Document& point : unsafe) ranks.insert(point["rank"].get<int>());
    EXPECT_EQ(ranks, (std::set{0, 1})) << cluster;
    expect_to_reproduce(unsafe[0]);
  }
}

TEST_F(Audit, RefusesBadUsage) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"audit"}, "give either a scenario, or a command"},
      {{"audit", "--only", "resum", "--", "true"}, "did you mean 'resume'"},
      {{"audit", "--ranks", "2", "healthy"}, "go with a command"},
      {{"audit", "--budget", "soon", "--", "true"}, "--budget"},
      {{"audit", "--", "echo", "${NOT_SET_ANYWHERE}"}, "NOT_SET_ANYWHERE"}};
  for (const auto& [words, message] : cases) {
    const Reply reply = stressrig(words);
    EXPECT_TRUE(exited(reply, 2));
    EXPECT_THAT(reply.errors, HasSubstr(message));
  }
}

TEST_F(Audit, ASignalEndsItWithAResultAndLeavesNothing) {
  const fs::path work = scratch.path() / "work";
  const fs::path started = scratch.path() / "started";
  const std::string waits_on_resume = fmt::format(
      "[ -e \"$0/state0.ckpt\" ] && touch '{}' && sleep 100; exec python3 '{}' \"$0\" safe",
      started.string(), job_file("saves_files.py"));
  Running job =
      start({"audit", "--json", "--work-dir", work, "--", "sh", "-c", waits_on_resume, kWork});
  ASSERT_TRUE(eventually([&] { return fs::exists(started); }));
  kill(job.pid(), SIGTERM);
  const Reply reply = job.finish();
  EXPECT_TRUE(exited(reply, 128 + SIGTERM));
  EXPECT_EQ(reply.json()["verdict"], "inconclusive");
  EXPECT_THAT(list_folder(work), testing::IsEmpty());
}

}  // namespace
}  // namespace stressrig::test
