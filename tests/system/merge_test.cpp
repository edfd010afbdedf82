// `validate --merge` on results that are damaged, linked, stale or at odds.

#include <sys/stat.h>

#include "tests/support/damage.h"
#include "tests/support/ordinary_user.h"
#include "tests/support/validation.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class MergedResults : public Rig {
 protected:
  /// One check of each node, made so many hours ago.
  static Document result_of(const Words& nodes, double hours, const std::string& verdict = "pass",
                            const std::string& check = "storage") {
    Document result{{"format", 1}, {"level", "quick"}, {"failed_hosts", Document::array()}};
    for (const std::string& node : nodes) {
      const Document figure{
          {"name", check}, {"check", check}, {"verdict", verdict}, {"detail", "as measured"}};
      result["nodes"].push_back({{"node", node},
                                 {"checked_at_s", seconds_of(wall_clock_now()) - (hours * 3600)},
                                 {"checks", Document::array({figure})}});
    }
    return result;
  }

  /// Nodes a, b and c, with links given as "ab" and their verdicts.
  static Document fleet_result(double hours, const std::map<std::string, std::string>& links) {
    Document result = result_of({"a", "b", "c"}, hours);
    for (Document& node : result["nodes"]) {
      node["checks"].push_back({{"name", "links"}, {"check", "links"}});
    }
    for (const auto& [ends, verdict] : links) {
      result["links"].push_back({{"nodes", Words{ends.substr(0, 1), ends.substr(1)}},
                                 {"name", "link"},
                                 {"check", "links"},
                                 {"verdict", verdict},
                                 {"detail", "as measured"}});
    }
    return result;
  }

  fs::path leave(const fs::path& file, const Document& result) const {
    return scratch.write(all / file, result.dump(2));
  }

  Reply merge(const Words& more = {}) {
    Words words{"validate", "--json", "--merge", all};
    words.insert(words.end(), more.begin(), more.end());
    return stressrig(words);
  }

  void expect_named(const std::string& text) {
    const Reply reply = merge();
    ASSERT_TRUE(exited(reply, 3));
    EXPECT_THAT(unreadable_in(reply), ElementsAre(HasSubstr(text)));
    EXPECT_THAT(reply.errors, HasSubstr(text));
    EXPECT_EQ(reply.json()["nodes"][0]["verdict"], "pass");
  }

  fs::path all = scratch.path() / "all";
};

TEST_F(MergedResults, ADamagedFileIsNamedInEveryReportAndHidesNoFailure) {
  leave("a.json", result_of({"a"}, 1));
  const fs::path file = leave("b.json", result_of({"b"}, 1));
  const std::string whole = read_file(file);
  replace_file(file, as_saved_on_windows(whole));
  EXPECT_EQ(merge().json()["nodes"].size(), 2U);
  Words contents = damaged_forms_of(whole);
  contents.emplace_back(R"({"format": 1, "runs": [], "error": "--profile is empty"})");
  for (const std::string& content : contents) {
    replace_file(file, content);
    expect_named(file);
  }
  leave("c.json", result_of({"c"}, 1, "fail"));
  const fs::path junit = scratch.path() / "junit.xml";
  const fs::path metrics = scratch.path() / "metrics.prom";
  const Reply reply =
      merge({"--junit", junit, "--prometheus", metrics, "--out", scratch.path() / "out"});
  ASSERT_TRUE(exited(reply, 1));
  EXPECT_THAT(reply.json()["failed_hosts"], ElementsAre("c"));
  const fs::path page = fs::path(reply.json()["dir"].get<std::string>()) / "report.html";
  for (const fs::path& report : {junit, metrics, page}) {
    EXPECT_THAT(read_file(report), HasSubstr(file.string())) << report;
  }
}

TEST_F(MergedResults, AHugeFileANamedPipeAndALostResultAreNamed) {
  leave("a.json", result_of({"a"}, 1));
  const fs::path file = scratch.write(all / "dataset.json", "");
  fs::resize_file(file, 2'500'000'000);
  expect_named("dataset.json is larger than 512 MiB");
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  expect_named("dataset.json is not a regular file");
  fs::remove(file);
  make_folder(all / "b/validate/20261210-120000.000-abcd");
  expect_named("abcd/validation.json: No such file");
}

TEST_F(MergedResults, LinksAreFollowedAndADanglingOneIsNamed) {
  leave("a/validation.json", result_of({"a"}, 1));
  const fs::path elsewhere = scratch.path() / "elsewhere";
  leave(elsewhere / "validation.json", result_of({"b"}, 1, "fail"));
  fs::create_directory_symlink(elsewhere, all / "b");
  fs::create_directory_symlink(all, elsewhere / "loop");
  fs::create_directory_symlink("a", all / "a again");
  EXPECT_THAT(troubles_in(merge()), ElementsAre("b storage fail: as measured"));
  fs::remove_all(elsewhere);
  expect_named("all/b, a link to ");
}

TEST_F(MergedResults, AClosedFolderIsNamed) {
  if (const auto why = no_ordinary_user()) GTEST_SKIP() << *why;
  ordinary_user = true;
  leave("a/validation.json", result_of({"a"}, 1));
  leave("b/validation.json", result_of({"b"}, 1, "fail"));
  make_folder(all / "lost+found");
  fs::permissions(scratch.path(), fs::perms::others_read | fs::perms::others_exec,
                  fs::perm_options::add);
  for (const char* name : {"b", "lost+found"}) fs::permissions(all / name, fs::perms::none);
  expect_named("all/b: Permission denied");
  for (const char* name : {"b", "lost+found"}) fs::permissions(all / name, fs::perms::owner_all);
}

TEST_F(MergedResults, OneNameInTwoFoldersIsNoPassAndKeepsTheFailure) {
  leave("one/validate/20261210-120000.000-abcd/validation.json", result_of({"pod"}, 3, "fail"));
  leave("one/validate/20261210-130000.000-abcd/validation.json", result_of({"pod"}, 2));
  EXPECT_TRUE(exited(merge(), 0)) << "that is one node's history";
  leave("two/validation.json", result_of({"pod"}, 1));
  const auto named =
      AllOf(StartsWith("pod node_name inconclusive"), HasSubstr("all/one"), HasSubstr("all/two"));
  EXPECT_THAT(troubles_in(merge()), ElementsAre(named));
  leave("two/validation.json", result_of({"pod"}, 5, "fail"));
  EXPECT_THAT(troubles_in(merge()), ElementsAre("pod storage fail: as measured", named));
}

TEST_F(MergedResults, AFailedLinkStaysUntilItIsMeasuredAgain) {
  leave("1/validation.json", fleet_result(1000, {{"ab", "fail"}, {"ac", "pass"}, {"bc", "pass"}}));
  const auto expect_failed = [&](const char* when) {
    const Reply reply = merge({"--max-age", "never"});
    EXPECT_THAT(troubles_in(reply), ElementsAre("a-b link fail: as measured")) << when;
  };
  leave("2/validation.json", result_of({"a"}, 4));
  EXPECT_TRUE(exited(merge(), 1)) << "after another check of one end, however old";
  expect_failed("after another check of one end");
  leave("3/validation.json", fleet_result(3, {{"ac", "pass"}, {"bc", "pass"}}));
  expect_failed("after both ends have met others");
  leave("4/validation.json", fleet_result(2, {{"ab", "inconclusive"}}));
  expect_failed("after a try that measured nothing");
  leave("5/validation.json", fleet_result(1, {{"ba", "pass"}, {"ac", "pass"}}));
  EXPECT_TRUE(exited(merge(), 0));
}

TEST_F(MergedResults, AStaleResultIsNoPassAndItsFailureStays) {
  leave("a.json", result_of({"a"}, 1));
  leave("b.json", result_of({"b"}, 30 * 24));
  const auto stale = AllOf(StartsWith("b age inconclusive"), HasSubstr("b.json, is 30.0 days old"));
  const Reply reply = merge();
  EXPECT_TRUE(exited(reply, 3));
  EXPECT_THAT(troubles_in(reply), ElementsAre(stale));
  EXPECT_TRUE(exited(merge({"--max-age", "31d"}), 0));
  EXPECT_TRUE(exited(merge({"--max-age", "never"}), 0));
  EXPECT_THAT(troubles_in(merge({"--max-age", "30m"})), ElementsAre(StartsWith("a age"), stale));

  leave("later.json", result_of({"a", "b"}, 1, "pass", "inventory"));
  EXPECT_THAT(troubles_in(merge()), ElementsAre(stale)) << "each check has its own age";
  leave("b.json", result_of({"b"}, 30 * 24, "fail"));
  EXPECT_THAT(troubles_in(merge()), ElementsAre("b storage fail: as measured"));
}

TEST_F(MergedResults, APartThatWasToBeReplacedIsMonitoredUntilItIsSwapped) {
  const auto leave_gpu = [&](const char* file, double hours, const char* uuid, bool fails) {
    Document result = result_of({"a"}, hours, fails ? "fail" : "pass", "device_memory");
    Document& figure = result["nodes"][0]["checks"][0];
    figure["gpu_uuid"] = uuid;
    if (fails) figure["action"] = "replace";
    leave(file, result);
  };
  leave_gpu("first.json", 3, "GPU-1", true);
  EXPECT_EQ(merge().json()["nodes"][0]["checks"].size(), 1U);
  leave_gpu("second.json", 2, "GPU-1", false);
  const Reply reply = merge();
  EXPECT_TRUE(exited(reply, 0));
  const Document note = reply.json()["nodes"][0]["checks"].back();
  EXPECT_EQ(note["name"], "earlier_failure");
  EXPECT_EQ(note["action"], "monitor");
  EXPECT_THAT(note["detail"], HasSubstr("first.json"));
  leave_gpu("third.json", 1, "GPU-2", false);
  EXPECT_EQ(merge().json()["nodes"][0]["checks"].size(), 1U);
}

TEST_F(MergedResults, ThePageHasTheDatesTheWholeUuidAndTheUnitsOfABurnIn) {
  Document result = result_of({"a", "b"}, 0, "fail", "burn_in");
  result["nodes"][0]["checked_at_s"] = 1'700'000'000;
  result["nodes"][1]["checked_at_s"] = 1'700'086'400;
  Document& figure = result["nodes"][0]["checks"][0];
  figure["gpu_uuid"] = "GPU-8f6e1c2a-0000-1111-2222-333344445555";
  figure["unit"] = "TFLOP/s";
  figure["readings"] = {{"highest_temperature_c", 81}, {"worst_interval", 400}};
  leave("a.json", result);
  const Reply reply = merge({"--out", scratch.path() / "out"});
  EXPECT_THAT(read_file(fs::path(reply.json()["dir"].get<std::string>()) / "report.html"),
              AllOf(HasSubstr("checked 2023-11-14 22:13 UTC to 2023-11-15 22:13 UTC"),
                    HasSubstr(">GPU-8f6e1c2a-0000-1111-2222-333344445555<"),
                    HasSubstr("highest temperature 81 °C, worst interval 400 TFLOP/s")));
}

TEST_F(MergedResults, AnArchiveMergesWithAWarningUnlessALimitIsGiven) {
  leave("a.json", result_of({"a"}, 30.5 * 24));
  const Reply reply = merge();
  EXPECT_THAT(troubles_in(reply), IsEmpty());
  EXPECT_THAT(reply.errors, HasSubstr("the newest result is 30 days old"));
  EXPECT_TRUE(exited(merge({"--max-age", "7d"}), 3));
}

}  // namespace
}  // namespace stressrig::test
