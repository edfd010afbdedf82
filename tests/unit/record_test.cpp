#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/json.h"
#include "harness/diagnose/history.h"
#include "harness/record/run_writer.h"
#include "harness/record/stored_run.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

size_t count_observations(const fs::path& run) {
  size_t count = 0;
  StoredRun(run).read_observations([&](const Observation&) { ++count; });
  return count;
}

// These runs were written by earlier builds. They must never be edited or made anew.
TEST(Format1, StoredRunsOpenWholeAndGiveTheirDiagnosisAgain) {
  const std::vector<fs::path> runs = list_folder(test::source_dir() / "tests/data/format-1");
  ASSERT_FALSE(runs.empty());
  for (const fs::path& run : runs) {
    History history;
    std::string written_again;
    StoredRun(run).read_observations([&](const Observation& observation) {
      history.observe(observation);
      written_again += json_text(encode(observation)) + "\n";
    });
    EXPECT_EQ(written_again, test::read_file(run / "observations.jsonl"));

    const auto stored = parse_json<RunResult>(test::read_file(run / "result.json"));
    EXPECT_EQ(json_text(encode(stored), 2) + "\n", test::read_file(run / "result.json"));
    const RunResult again = describe_job(history, Explain::first_failure);
    EXPECT_EQ(again.diagnosis.value().chain, stored.diagnosis.value().chain);
    EXPECT_EQ(again.diagnosis.value().rank, stored.diagnosis.value().rank);
    EXPECT_EQ(again.outcome, stored.outcome);
    EXPECT_EQ(again.mitigations, stored.mitigations);
  }
}

TEST(Record, ATornLastLineAndLaterVocabularyAreSkipped) {
  const test::Scratch run;
  run.write("result.json", R"({"format": 1, "verdict": "splendid", "novel": 1})");
  run.write("observations.jsonl",
            "{\"type\":\"tick\",\"novel\":1}\n{\"type\":\"novel\"}\n{\"type\":\"ti");
  EXPECT_EQ(count_observations(run.path()), 1U);

  run.write("observations.jsonl", "rubbish\n{\"type\":\"tick\"}\n");
  EXPECT_THAT([&] { count_observations(run.path()); },
              ThrowsMessage<InputError>(HasSubstr("observations.jsonl:1 is damaged")));
}

TEST(Record, OfAWeekStaysBoundedAndKeepsItsStartAndEnd) {
  const test::Scratch out;
  RunWriter writer(new_run_folder(out.path(), "watch"), "",
                   {.shared_output = true, .capped = true});
  writer.write_result({});
  // A long line for each ten seconds of a week, and a restart for each hour.
  constexpr int kLines = 7 * 24 * 360;
  for (int i = 0; i < kLines; ++i) {
    writer.append(Observation{
        .seq = i, .node = "n0", .event = LogLine{std::string(600, 'x')}, .attempt = 1 + (i / 360)});
    if (i % 100 == 0) writer.flush();
  }
  writer.flush();
  EXPECT_LE(fs::file_size(writer.dir() / "observations.jsonl"), uintmax_t{16} << 20);
  EXPECT_EQ(list_folder(writer.dir() / "logs").size(), 10U);
  EXPECT_LE(fs::file_size(writer.dir() / "logs/attempt-10/node-n0.log"), uintmax_t{4} << 20);
  std::vector<int64_t> kept;
  StoredRun(writer.dir()).read_observations([&](const Observation& each) {
    kept.push_back(each.seq);
  });
  EXPECT_EQ(kept.front(), 0);
  EXPECT_EQ(kept.back(), kLines - 1);
  EXPECT_EQ(std::ranges::count(kept, -1), 1) << "one mark for the gap";
}

TEST(Record, InWhichOneTrainerKeepsExitingKeepsTheFirstAndTheLatestExits) {
  JobView view;
  for (int pid = 1; pid <= 600; ++pid) {
    view.update({.node = "n0", .rank = 0, .event = ProcessExit{.pid = pid}});
  }
  const std::vector<ExitRecord>& exits = view.of(0).exits;
  ASSERT_EQ(exits.size(), 256U);
  EXPECT_EQ(exits[0].exit.pid, 1);
  EXPECT_EQ(exits[1].exit.pid, 346);
  EXPECT_EQ(exits[255].exit.pid, 600);
}

TEST(Record, ANewerFormatIsNamed) {
  const test::Scratch run;
  run.write("result.json", R"({"format": 2})");
  EXPECT_THAT([&] { count_observations(run.path()); },
              ThrowsMessage<InputError>(HasSubstr("has format 2")));
}

TEST(Record, AScenariosNameCannotLeaveTheFolder) {
  const test::Scratch out;
  for (const char* name : {"..", "../x", "/x"}) {
    EXPECT_EQ(fs::canonical(new_run_folder(out.path(), name)).parent_path().parent_path(),
              out.path());
  }
}

}  // namespace
}  // namespace stressrig
