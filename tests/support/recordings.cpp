#include "tests/support/recordings.h"

#include <gmock/gmock.h>
#include <re2/re2.h>
#include <zlib.h>

#include <memory>

#include "core/error.h"
#include "core/host/owned_folder.h"
#include "core/variables.h"
#include "harness/scenario/load.h"
#include "tests/support/scratch.h"

namespace stressrig::test {
namespace {

auto open_gzip(const fs::path& file, const char* mode) {
  std::unique_ptr<gzFile_s, int (*)(gzFile)> opened(gzopen(file.c_str(), mode), gzclose);
  if (!opened) throw Error("cannot open {}", file.string());
  return opened;
}

std::string without_this_machine(std::string text) {
  const std::vector<std::pair<std::string, std::string>> replacements{
      {R"(/[\w./-]*/stressrig/envs/[\w.-]+)", "/env"},
      {R"(/home/conda/[\w./-]*?/work)", "/package"},
      {RE2::QuoteMeta(build_dir().string()), "/build"},
      {RE2::QuoteMeta(source_dir().string()), "/source"},
      {RE2::QuoteMeta(fs::temp_directory_path().string()) + R"(/[\w.-]+)", "/scratch"},
      {R"(\b)" + RE2::QuoteMeta(host_name()) + R"(\b)", "host0"}};
  for (const auto& [pattern, replacement] : replacements) {
    RE2::GlobalReplace(&text, pattern, replacement);
  }
  return text;
}

}  // namespace

fs::path recordings_folder(Origin origin) {
  return source_dir() / "tests/data/recorded" /
         (origin == Origin::natural ? "natural" : "injected");
}

void keep_recording(const fs::path& run, Origin origin, const std::string& scenario) {
  if (!optional_variable("STRESSRIG_TEST_RECORD") || testing::Test::HasFailure()) return;
  const Expectations expect = shipped_plan(scenario).expect;
  if (!expect.diagnosis && !expect.no_findings) return;
  const std::string text = without_this_machine(read_file(run / "observations.jsonl"));
  const auto file = open_gzip(recordings_folder(origin) / (scenario + ".jsonl.gz"), "wb9");
  ASSERT_EQ(gzfwrite(text.data(), 1, text.size(), file.get()), text.size());
}

std::string read_recording(const fs::path& file) {
  const auto opened = open_gzip(file, "rb");
  std::string text;
  std::string chunk(size_t{64} << 10, '\0');
  while (const size_t size = gzfread(chunk.data(), 1, chunk.size(), opened.get())) {
    text.append(chunk, 0, size);
  }
  return text;
}

Plan shipped_plan(const std::string& scenario) {
  const std::vector<Plan> plans =
      load_plans(find_scenarios(scenario, source_dir() / "scenarios").at(0));
  if (plans.size() != 1) throw Error("{} has a matrix", scenario);
  return plans.front();
}

void expect_diagnosis_of(const Plan& plan, Origin origin,
                         const std::optional<Diagnosis>& diagnosis) {
  if (!plan.expect.diagnosis) {
    EXPECT_TRUE(plan.expect.no_findings) << plan.name << " expects nothing of the diagnosis";
    EXPECT_FALSE(diagnosis.has_value()) << diagnosis.value_or(Diagnosis{}).summary;
    return;
  }
  if (!diagnosis) FAIL() << "there is no diagnosis";
  SCOPED_TRACE(diagnosis->summary);
  const FindingExpectation& wanted = *plan.expect.diagnosis;
  std::vector<std::string> chain;
  std::ranges::transform(diagnosis->chain, std::back_inserter(chain),
                         [](Cause cause) { return name_of(cause); });
  EXPECT_THAT(wanted.causes.empty() ? std::vector{wanted.chain.at(0)} : wanted.causes,
              testing::Contains(name_of(diagnosis->cause)));
  EXPECT_TRUE(wanted.chain.empty() || wanted.chain == chain);
  EXPECT_TRUE(!wanted.process || wanted.process == diagnosis->process);
  if (origin == Origin::natural) {
    std::optional<int> culprit = wanted.ranks.empty() ? std::nullopt : std::optional(1);
    // `watch` takes a launcher that fails before it starts any rank for rank 0's trainer.
    if (diagnosis->cause == Cause::rendezvous) culprit = 0;
    EXPECT_EQ(diagnosis->rank, culprit);
  } else if (!wanted.ranks.empty()) {
    EXPECT_THAT(wanted.ranks,
                testing::Contains(diagnosis->rank ? std::to_string(*diagnosis->rank) : "none"));
  }
}

}  // namespace stressrig::test
