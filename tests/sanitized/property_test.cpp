// Properties that hold for any input. ctest fixes the seed; RC_PARAMS="seed=N" tries another.

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include "core/json.h"
#include "core/secrets/names.h"
#include "core/secrets/secrets.h"
#include "core/yaml/yaml.h"
#include "harness/cluster/protocol/link.h"
#include "harness/record/run_writer.h"
#include "harness/record/stored_run.h"
#include "harness/scenario/make_plan.h"
#include "tests/support/scratch.h"

namespace stressrig::test {
namespace {

template <class Number>
Number between(Number least, Number most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

std::string one_of(const std::vector<std::string>& words) {
  return *rc::gen::elementOf(words);
}

RC_GTEST_PROP(Units, AreReadAsTheyAreWritten, ()) {
  const int64_t number = between<int64_t>(0, 1'000'000) *
                         *rc::gen::element<int64_t>(1, 1000, 1024, 1 << 20, 60'000'000);
  RC_ASSERT(parse_size(exact_text(Bytes{number})).count == number);
  RC_ASSERT(parse_size(lower(exact_text(Bytes{number}))).count == number);
  RC_ASSERT(parse_duration(exact_text(Duration{number})).count() == number);
}

RC_GTEST_PROP(Units, AreNeverNegative, (double number)) {
  try {
    RC_ASSERT(parse_size(fmt::format("{}{}", number, one_of({"B", "KiB", "G", "TB"}))).count >= 0);
  } catch (const InputError&) {
    RC_ASSERT(number < 0 || number > 8000);
  }
}

RC_GTEST_PROP(Plans, AreScenariosThatGiveThemselves, (const std::string& description)) {
  const int ranks = between(1, 4);
  Node scenario = parse_yaml(
      fmt::format("{{seed: {}, cluster: {{nodes: {}, ranks_per_node: {}}}, faults: [{{kind: {}, "
                  "target: {{rank: {}}}, at: {{step: {}}}}}]}}",
                  between(0, 1 << 30), between(1, 3), ranks,
                  one_of({"kill, signal: 9", "leak, amount: 3M", "slow, delay: 1.5s",
                          "read_error, probability: 0.25", "memory_pressure", "pause, for: 2s",
                          "bit_flip"}),
                  one_of({"random", "all", "[0]", std::to_string(ranks - 1)}), between(1, 20)),
      "a.yaml");
  scenario.set("description",
               {.kind = Node::Kind::scalar, .text = printable(description), .quoted = true});
  const Plan plan = make_plan(scenario, "a.yaml");
  const Plan again = make_plan(parse_yaml(plan.yaml, "plan.yaml"), "plan.yaml");
  RC_ASSERT(again.yaml == plan.yaml);
  RC_ASSERT(again.description == plan.description);
  RC_ASSERT(again.faults.at(0).ranks == plan.faults.at(0).ranks);
}

RC_GTEST_PROP(Journals, CutAnywhereGiveAllTheirWholeLines,
              (const std::vector<std::string>& lines)) {
  const Scratch scratch;
  RunWriter writer(scratch.path(), "{}");
  writer.write_result({});
  for (const std::string& line : lines) {
    writer.append(Observation{.node = "n0", .rank = 0, .event = LogLine{valid_utf8(line)}});
  }
  writer.flush();
  const std::string whole = read_file(scratch.path() / "observations.jsonl");
  const std::string cut = whole.substr(0, between<size_t>(0, whole.size()));
  scratch.write("observations.jsonl", cut);
  size_t count = 0;
  StoredRun(scratch.path()).read_observations([&](const Observation& read) {
    RC_ASSERT(std::get<LogLine>(read.event).text == valid_utf8(lines.at(count++)));
  });
  const bool lacks_only_its_break = cut.size() < whole.size() && whole[cut.size()] == '\n';
  RC_ASSERT(count ==
            static_cast<size_t>(std::ranges::count(cut, '\n')) + (lacks_only_its_break ? 1 : 0));
}

RC_GTEST_PROP(Frames, ArriveWholeAndInOrderHoweverNodesAndReadsInterleave,
              (const std::vector<std::string>& texts)) {
  std::map<int, std::vector<std::string>> sent;
  std::map<int, std::vector<std::string>> frames;
  for (const std::string& text : texts) {
    const int node = between(0, 2);
    FrameWriter writer(node);
    writer.queue(Lane::bulk, sent[node].emplace_back(
                                 json_text(text + std::string(between<size_t>(0, 2000), 'x'))));
    Pipe pipe;
    writer.flush(pipe.writer.get());
    std::string bytes;
    read_some(pipe.reader.get(), bytes);
    bytes.pop_back();
    for (const std::string& frame : split(bytes, '\n')) {
      RC_ASSERT(frame.size() < kMaxFrameSize);
      frames[node].insert(frames[node].begin(), frame);
    }
  }
  std::string stream;
  while (!frames.empty()) {
    const auto next = std::next(frames.begin(), between<int64_t>(0, std::ssize(frames) - 1));
    stream += next->second.back() + one_of({"\n", "\nWelcome to the login node\n"});
    next->second.pop_back();
    if (next->second.empty()) frames.erase(next);
  }
  FrameReader reader;
  std::map<int, std::vector<std::string>> arrived;
  for (std::string_view rest = stream; !rest.empty();) {
    const std::string_view piece = rest.substr(0, between<size_t>(1, 1500));
    for (auto& [node, text] : reader.feed(piece)) arrived[node].push_back(text);
    rest.remove_prefix(piece.size());
  }
  RC_ASSERT(arrived == sent);
}

RC_GTEST_PROP(Secrets, DoNotShowWhereverALongLineIsCut, ()) {
  const std::string secret =
      "hf_" + *rc::gen::container<std::string>(34, rc::gen::inRange('A', 'Z'));
  Secrets known;
  known.learn_variable("HF_TOKEN", secret);
  const size_t cut = between<size_t>(0, secret.size());
  for (std::string piece :
       {std::string(4000, '.') + secret.substr(0, cut), secret.substr(cut) + "..."}) {
    known.hide(piece);
    RC_ASSERT(std::ranges::count_if(piece, [](char c) { return c >= 'A' && c <= 'Z'; }) <
              static_cast<int64_t>(kMinSecretLength));
  }
}

}  // namespace

}  // namespace stressrig::test
