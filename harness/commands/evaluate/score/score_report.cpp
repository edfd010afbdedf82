#include "harness/commands/evaluate/score/score_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace stressrig {
namespace {

using Row = std::vector<std::string>;

Row heading(const char* first) {
  return {first,  "runs",        "precision", "recall",      "right rank",
          "both", "median time", "longest",   "false alarms"};
}

Row row_of(const std::string& name, const DetectorMetrics& figures) {
  const auto percent = [](std::optional<double> share) {
    return share ? percent_text(*share) : "-";
  };
  const auto time = [](std::optional<Duration> value) {
    return value ? fmt::format("{:.3f} s", seconds_of(*value)) : "-";
  };
  return {printable(name, 40),
          std::to_string(figures.runs),
          percent(figures.precision),
          percent(figures.recall),
          percent(figures.right_rank),
          percent(figures.both),
          time(figures.median_latency),
          time(figures.max_latency),
          std::to_string(figures.false_alarms)};
}

bool has_content(const DetectorMetrics& figures) {
  return figures.runs > 0 || figures.precision;
}

std::string miss_text(const Case& miss) {
  const std::string truth =
      !miss.truth ? "healthy"
                  : name_of(*miss.truth) +
                        (miss.true_ranks.empty()
                             ? ""
                             : fmt::format(" on rank {}", fmt::join(miss.true_ranks, ",")));
  const std::string answer =
      !miss.answer ? "nothing"
                   : name_of(*miss.answer) +
                         (miss.answer_rank ? fmt::format(" on rank {}", *miss.answer_rank) : "");
  return fmt::format("    {}, but the detector said {}{}{}: {}\n", truth, answer,
                     miss.early ? " before the fault" : "",
                     miss.group == Group::real ? "" : " (" + name_of(miss.group) + ")",
                     printable(miss.dir));
}

std::string details_of(const Score& score, const Terminal& terminal) {
  std::vector<Row> rows{heading("cause")};
  for (const Cause cause : score.causes()) {
    rows.push_back(row_of(name_of(cause), score.figures(Group::real, cause)));
  }
  for (const Group group : {Group::emulated, Group::unobservable}) {
    if (const DetectorMetrics apart = score.figures(group); has_content(apart)) {
      rows.push_back(row_of("scored separately: " + name_of(group), apart));
    }
  }
  std::vector<Row> confusion{{"truth", "it said"}};
  for (const auto& [truth, answers] : score.confusion()) {
    Row each;
    for (const auto& [answer, count] : answers) each.push_back(fmt::format("{} {}", count, answer));
    confusion.push_back({truth, join(each, ", ")});
  }
  std::string text = fmt::format("\n{}\n{}\n{}", terminal.paint(Style::bold, printable(score.name)),
                                 terminal.table(rows), terminal.table(confusion));
  std::string misses;
  for (const Case& each : score.cases) {
    if (!each.right() && score.in_scope(each)) misses += miss_text(each);
  }
  if (!misses.empty()) text += "\n  Misses:\n" + misses;
  if (!score.breakdowns.empty()) text += "\n  Detector failures:\n";
  for (const DetectorFailure& each : score.breakdowns) {
    text +=
        "    " +
        printable(fmt::format("{}; {}: {}", name_of(each.state), each.why.value_or(""), each.dir)) +
        "\n";
  }
  return text;
}

Json json_of(const Score& score) {
  Json json{
      {"name", score.name}, {"built_in", score.built_in}, {"healthy_runs", score.healthy_runs()}};
  json.update(encode(score.figures(Group::real)));
  json["causes"] = Json::object();
  for (const Cause cause : score.causes()) {
    json["causes"][name_of(cause)] = encode(score.figures(Group::real, cause));
  }
  for (const Group group : {Group::emulated, Group::unobservable}) {
    json[name_of(group)] = encode(score.figures(group));
  }
  json["confusion"] = encode(score.confusion());
  json["breakdowns"] = encode(score.breakdowns);
  json["cases"] = Json::array();
  for (const Case& each : score.cases) {
    if (each.answer || (each.truth && score.in_scope(each))) json["cases"].push_back(encode(each));
  }
  return json;
}

}  // namespace

std::string score_text(const Scoring& scoring, const std::vector<const Score*>& chosen,
                       const std::vector<ThresholdCheck>& checks, const Terminal& terminal) {
  const int64_t healthy = scoring.scores().front().healthy_runs();
  std::string text = fmt::format("Runs: {} faulty, {} healthy, {} left out\n",
                                 scoring.runs() - healthy, healthy, scoring.left_out().size());
  for (const LeftOut& run : scoring.left_out()) {
    text += "  " + printable(run.dir + ": " + run.why) + "\n";
  }
  std::vector<Row> rows{heading("detector")};
  for (const Score& score : scoring.scores()) {
    const DetectorMetrics figures = score.figures(Group::real);
    if (has_content(figures) || !score.built_in || score.name == kWholeDiagnosis) {
      rows.push_back(row_of(score.name, figures));
    }
  }
  text += "\n" + terminal.table(rows);
  for (const Score* score : chosen) text += details_of(*score, terminal);
  if (!checks.empty()) text += "\n";
  for (const ThresholdCheck& check : checks) {
    const Style style = check.verdict == Verdict::pass   ? Style::good
                        : check.verdict == Verdict::fail ? Style::bad
                                                         : Style::doubtful;
    text += fmt::format("{}: {} of {}: wanted {}; {}\n",
                        terminal.paint(style, upper(name_of(check.verdict))), check.figure,
                        printable(check.detector), check.wanted, check.actual);
  }
  return text;
}

Json score_json(const Scoring& scoring, const std::vector<ThresholdCheck>& checks) {
  Json detectors = Json::array();
  for (const Score& score : scoring.scores()) detectors.push_back(json_of(score));
  return {{"scored", scoring.runs()},
          {"left_out", encode(scoring.left_out())},
          {"detectors", detectors},
          {"checks", encode(checks)}};
}

}  // namespace stressrig
