#include "harness/commands/evaluate/baseline/stacks_page.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "harness/report/markdown.h"

namespace stressrig {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr const char* kIntroduction = R"(# How each stack fails

`stressrig report --stacks-page` generates this page from baselines. Each row is a real run.

*It says* is the first error of a known kind that the job itself printed after the fault, without
folders, addresses and long numbers. Ranks race, so another run may give another rank's words.
*Noticed* is the time until the job's first error of any kind. *Nothing* means that the job printed no error
before stressrig ended it as hung. The stack's own timeout may have been half an hour away.

*True cause* is what stressrig diagnosed, blind to the injection, in a run that met its scenario's
expectations. *Diagnosed* is the time until then. Both times count from the fault's onset.
)";

std::string time_text(std::optional<Duration> time) {
  if (!time) return "";
  return *time == Duration{} ? "< 0.01 s" : fmt::format("{:g} s", seconds_of(*time));
}

std::string kinds_of(const Baseline& baseline) {
  std::vector<std::string> kinds;
  for (const std::string& fault : baseline.faults) {
    const std::string kind = code_span(fault.substr(0, fault.find(' ')));
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  }
  return kinds.empty() ? "No fault, only a limit" : join(kinds, ", then ");
}

std::vector<std::string> failure_row(const Baseline& each) {
  return {code_span(each.stack),
          code_span(each.title()),
          code_span(each.outcome),
          each.message ? code_span(*each.message) : "*nothing*",
          time_text(each.noticed),
          code_span(each.cause.value_or("none") + (each.culprit ? " in " + *each.culprit : "")),
          time_text(each.detection)};
}

std::vector<std::string> recovery_row(const Baseline& each, const Recovery& recovery) {
  return {code_span(each.title()),
          code_span(each.stack),
          kinds_of(each),
          code_span(each.outcome),
          std::to_string(recovery.restarts),
          recovery.lost_steps ? std::to_string(*recovery.lost_steps) : "",
          recovery.restarts > 0 ? time_text(recovery.downtime) : "",
          !recovery.same_result   ? ""
          : *recovery.same_result ? "yes"
                                  : "no"};
}

}  // namespace

std::string stacks_page(std::vector<Baseline> baselines) {
  std::ranges::sort(baselines, {},
                    [](const Baseline& each) { return std::pair(each.stack, each.title()); });
  std::map<std::string, Rows> by_fault;
  Rows recoveries;
  for (const Baseline& each : baselines) {
    if (each.recovery) {
      recoveries.push_back(recovery_row(each, *each.recovery));
    } else if (each.cause || !each.faults.empty()) {
      by_fault[kinds_of(each)].push_back(failure_row(each));
    }
  }
  std::string page = kIntroduction;
  for (const auto& [fault, rows] : by_fault) {
    page += fmt::format(
        "\n## {}\n\n{}", fault,
        markdown_table(
            {"Stack", "Scenario", "Job", "It says", "Noticed", "True cause", "Diagnosed"}, rows));
  }
  if (recoveries.empty()) return page;
  std::ranges::sort(recoveries);
  return page + "\n## With mitigations\n\n" +
         markdown_table({"Scenario", "Stack", "Fault", "Job", "Restarts", "Lost steps", "Downtime",
                         "Same result"},
                        recoveries);
}

}  // namespace stressrig
