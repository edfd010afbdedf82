// `diff`, `score`, `report` and `explain` on stored runs and baselines that are damaged or linked.

#include <fmt/format.h>

#include <pugixml.hpp>

#include "core/text.h"
#include "tests/support/damage.h"
#include "tests/support/ordinary_user.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class StoredResults : public Rig {
 protected:
  /// A copy of a run of tests/data, as that scenario's run on that day of a month.
  fs::path copy_run(const std::string& scenario, int day = 10) const {
    fs::path run = runs / scenario / fmt::format("202612{}-120000.000-abcd", day);
    fs::create_directories(run);
    fs::copy(stored / scenario, run, fs::copy_options::recursive);
    return run;
  }

  static void keep_lines(const fs::path& file, size_t count) {
    Words lines = split(read_file(file), '\n');
    lines.resize(count);
    replace_file(file, count > 0 ? join(lines, "\n") + "\n" : "");
  }

  /// Each command names `culprit`, exits 3, and still reads the one sound run.
  void expect_named_by_all(const fs::path& culprit) {
    const Reply diff = stressrig({"diff", "--json", stored, runs});
    const Reply score = stressrig({"score", "--json", runs});
    const Reply report = stressrig({"report", "--json", runs, "--junit", junit});
    for (const Reply& reply : {diff, score, report}) {
      ASSERT_TRUE(exited(reply, 3));
      EXPECT_THAT(reply.errors, HasSubstr(culprit.string()));
      EXPECT_THAT(unreadable_in(reply), ElementsAre(HasSubstr(culprit.string())));
    }
    EXPECT_EQ(diff.json()["compared"], 1);
    EXPECT_EQ(score.json()["scored"], 1);
    pugi::xml_document cases;
    ASSERT_TRUE(cases.load_file(junit.c_str()));
    EXPECT_EQ(cases.select_nodes("//testcase").size(), 2U);
    EXPECT_THAT(cases.select_node("//error").node().text().get(), HasSubstr(culprit.string()));
  }

  fs::path stored = source_dir() / "tests/data/format-1";
  fs::path runs = scratch.path() / "runs";
  fs::path junit = scratch.path() / "out/junit.xml";
};

TEST_F(StoredResults, ADamagedResultIsNamedAndTheOtherRunsAreRead) {
  copy_run("flaky_read");
  const fs::path result = copy_run("ddp_peer_oom") / "result.json";
  Words contents = damaged_forms_of(read_file(result));
  contents.emplace_back(R"({"format": 1})");
  for (const std::string& content : contents) {
    replace_file(result, content);
    expect_named_by_all(result);
  }
}

TEST_F(StoredResults, ALatestRunWithoutItsResultIsNamed) {
  copy_run("ddp_peer_oom", 10);
  const fs::path latest = copy_run("ddp_peer_oom", 11);
  fs::remove(latest / "result.json");
  expect_named_by_all(latest / "result.json");
  for (const fs::path& entry : list_folder(latest)) fs::remove_all(entry);
  expect_named_by_all(latest / "result.json");
}

TEST_F(StoredResults, AnEmptiedOrCutJournalIsNamed) {
  copy_run("flaky_read");
  const fs::path journal = copy_run("ddp_peer_oom") / "observations.jsonl";
  const std::string whole = read_file(journal);
  for (const std::string& content : damaged_forms_of(whole)) {
    replace_file(journal, content);
    expect_named_by_all(journal);
  }
  replace_file(journal, whole.substr(whole.find('\n') + 1));
  expect_named_by_all(journal);
}

TEST_F(StoredResults, ScoreNoticesACutAtEveryLineOfARunWithARestart) {
  const fs::path first = copy_run("checkpoint_fallback");
  fs::remove_all(first / "twin");
  size_t cuts = 0;
  for (const char* name : {"observations.jsonl", "faults.jsonl"}) {
    const auto lines = static_cast<size_t>(std::ranges::count(read_file(first / name), '\n'));
    for (size_t kept = 0; kept < lines; ++kept) {
      const fs::path run = runs / fmt::format("cut-{}", cuts++);
      fs::copy(first, run);
      keep_lines(run / name, kept);
    }
  }
  const Reply reply = stressrig({"score", "--json", runs});
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_EQ(reply.json()["scored"], 1);
  EXPECT_EQ(unreadable_in(reply).size(), cuts);
}

TEST_F(StoredResults, ScoreDoesNotCountADamagedHealthyRunAsClean) {
  const Reply healthy = run_scenario("workload: {command: ['true'], per: node}", {"--out", runs});
  const fs::path run = healthy.result()["dir"].get<std::string>();
  const Words score{"score", runs, "--max-false-alarms", "0"};
  ASSERT_TRUE(exited(stressrig(score), 0));
  const std::string whole = read_file(run / "observations.jsonl");
  for (const size_t size : {size_t{0}, whole.find('\n') + 1, whole.size() - 9}) {
    replace_file(run / "observations.jsonl", whole.substr(0, size));
    const Reply reply = stressrig(score);
    EXPECT_TRUE(exited(reply, 2)) << "there is no other run";
    EXPECT_THAT(reply.errors, HasSubstr("observations.jsonl is incomplete"));
  }
}

TEST_F(StoredResults, ARunThatWasKilledIsLeftOutAndIsNoDamage) {
  copy_run("flaky_read");
  const fs::path killed = copy_run("ddp_peer_oom");
  Document result = Document::parse(read_file(killed / "result.json"));
  result.update({{"verdict", "inconclusive"}, {"outcome", nullptr}, {"reason", "killed"}});
  replace_file(killed / "result.json", result.dump());
  fs::resize_file(killed / "observations.jsonl", 1000);
  const Reply score = stressrig({"score", "--json", runs});
  EXPECT_TRUE(exited(score, 0));
  EXPECT_EQ(score.json()["left_out"].size(), 1U);
  EXPECT_TRUE(exited(stressrig({"report", runs}), 0));
}

TEST_F(StoredResults, LinksAreFollowedOnceAndADanglingOneIsNamed) {
  const fs::path run = copy_run("ddp_peer_oom");
  const fs::path elsewhere = scratch.path() / "elsewhere";
  fs::rename(copy_run("flaky_read").parent_path(), elsewhere);
  fs::create_directory_symlink(elsewhere, runs / "linked");
  fs::create_directory_symlink(runs, elsewhere / "loop");
  fs::create_directory_symlink(run, runs / "a latest");
  const Reply diff = stressrig({"diff", "--json", stored, runs});
  EXPECT_TRUE(exited(diff, 0));
  EXPECT_EQ(diff.json()["compared"], 2);
  EXPECT_EQ(stressrig({"score", "--json", runs}).json()["scored"], 2);
  EXPECT_TRUE(exited(stressrig({"report", runs}), 0));
  EXPECT_THAT(read_file(runs / "index.html"), AllOf(HasSubstr("2 runs"), HasSubstr("flaky_read")));

  fs::remove_all(elsewhere);
  expect_named_by_all(runs / "linked");
}

TEST_F(StoredResults, AClosedFolderIsNamed) {
  if (const auto why = no_ordinary_user()) GTEST_SKIP() << *why;
  ordinary_user = true;
  copy_run("flaky_read");
  const fs::path closed = copy_run("ddp_peer_oom").parent_path();
  fs::permissions(scratch.path(), fs::perms::others_read | fs::perms::others_exec,
                  fs::perm_options::add);
  fs::permissions(closed, fs::perms::none);
  const Reply reply = stressrig({"score", "--json", runs});
  fs::permissions(closed, fs::perms::owner_all);
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_THAT(unreadable_in(reply),
              ElementsAre("cannot read " + closed.string() + ": Permission denied"));
}

TEST_F(StoredResults, ADamagedBaselineIsNamedOnEitherSide) {
  const fs::path sound = source_dir() / "results/baselines";
  const fs::path folder = scratch.path() / "baselines";
  scratch.write(folder / "bit_flip.json", read_file(sound / "bit_flip.json"));
  scratch.write(folder / "notes.json", R"({"kind": "notes"})");
  const fs::path file = folder / "ddp_peer_oom.json";
  const std::string whole = read_file(sound / "ddp_peer_oom.json");
  Words contents = damaged_forms_of(whole);
  contents.push_back(whole.substr(0, 10));
  for (const std::string& content : contents) {
    replace_file(file, content);
    for (const Words& command : {Words{"diff", "--json", folder, sound},
                                 {"diff", "--json", sound, folder},
                                 {"report", "--json", folder, "--stacks-page", junit}}) {
      const Reply reply = stressrig(command);
      EXPECT_TRUE(exited(reply, 3));
      EXPECT_THAT(unreadable_in(reply), ElementsAre(HasSubstr(file.string())));
    }
  }
  fs::remove(file);
  fs::create_symlink("gone.json", file);
  EXPECT_TRUE(exited(stressrig({"diff", folder, sound}), 3));
  const Reply run = stressrig({"run", "ddp_peer_oom", "--baseline", folder});
  EXPECT_TRUE(exited(run, 2));
  EXPECT_THAT(run.errors, HasSubstr("a link to gone.json"));
}

TEST_F(StoredResults, TwoDifferentBaselinesOfOneScenarioAreNamed) {
  const fs::path sound = source_dir() / "tests/data/baselines-1";
  Document baseline = Document::parse(read_file(sound / "kill_and_resume.json"));
  const fs::path folder = scratch.write("two/b.json", baseline.dump()).parent_path();
  baseline["stack"] = "another";
  scratch.write("two/a.json", baseline.dump());
  const Reply reply = stressrig({"diff", sound, folder});
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_THAT(reply.errors, HasSubstr("are different baselines of kill_and_resume"));
}

TEST_F(StoredResults, ABomAndCrlfChangeNothing) {
  const fs::path run = copy_run("ddp_peer_oom");
  const Document clean = stressrig({"score", "--json", runs}).json();
  for (const char* name : {"result.json", "observations.jsonl", "faults.jsonl", "plan.yaml"}) {
    replace_file(run / name, as_saved_on_windows(read_file(run / name) + "\n"));
  }
  EXPECT_EQ(stressrig({"score", "--json", runs}).json(), clean);
  const Reply diff = stressrig({"diff", "--json", stored, runs});
  EXPECT_TRUE(exited(diff, 0));
  EXPECT_THAT(diff.json()["changed"], IsEmpty());
}

TEST_F(StoredResults, ExplainReplaysAKilledRunWithItsOwnStallTimeout) {
  const fs::path run = scratch.path() / "run";
  scratch.write(run / "result.json", R"({"format": 1, "outcome": null})");
  std::string journal = R"({"node":"n0","rank":0,"type":"start","pid":7,"process":"trainer"}
{"node":"n0","rank":0,"type":"progress","step":5}
)";
  for (int second = 1; second <= 10; ++second) {
    journal += fmt::format(
        R"({{"time_s":{0},"node":"n0","rank":0,"type":"activity","step":5,"still_s":{0},)"
        R"("usual_step_s":0.01,"interval_s":1,"cpu_s":1}})"
        "\n"
        R"({{"time_s":{0},"node":"n0","type":"tick"}})"
        "\n",
        second);
  }
  scratch.write(run / "observations.jsonl", journal);
  const auto cause_with = [&](const std::string& timeout) {
    scratch.write(run / "plan.yaml", "stall_timeout: " + timeout);
    return stressrig({"explain", "--json", run}).json()["causes"][0]["cause"];
  };
  EXPECT_EQ(cause_with("3s"), "hang");
  EXPECT_EQ(cause_with("60s"), "undetermined");
}

TEST_F(StoredResults, AnEmptyProfileOrFileOfSignaturesIsRefused) {
  const fs::path log = scratch.write("job.log", "all is well\n");
  for (const char* content : {"", "\xef\xbb\xbf\r\n", "# to do\n", "---\n"}) {
    const fs::path file = scratch.write("site.yaml", content);
    for (const Words& command : {Words{"validate", "--only", "inventory", "--profile", file},
                                 {"explain", log, "--signatures", file}}) {
      const Reply reply = stressrig(command);
      EXPECT_TRUE(exited(reply, 2));
      EXPECT_THAT(reply.errors, AllOf(HasSubstr("site.yaml"), HasSubstr("the file is empty")));
    }
  }
}

}  // namespace
}  // namespace stressrig::test
