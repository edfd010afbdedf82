#include "harness/report/html/index_page.h"

#include "harness/record/file_names.h"
#include "harness/report/html/document.h"
#include "harness/report/phrases.h"
#include "harness/report/suite.h"

namespace stressrig {
namespace {

Element add_link(Element parent, const RunResult& run, const fs::path& folder) {
  if (!run.dir) return parent.add("span");
  return parent.add("a").set("href", address_of(fs::relative(*run.dir, folder) / kReportFile));
}

void add_row(Element row, const Repeats& repeats, const fs::path& folder) {
  const RunResult& run = repeats.representative();
  add_verdict(row.add("td", "short"), run.verdict);
  add_link(row.add("td"), run, folder).text(repeats.title);
  const Element failure = row.add("td", "long");
  failure.add("div").text(headline_of(run));
  if (run.recovery) failure.add("div", "soft").text(recovery_text(*run.recovery));
  if (run.reason && run.outcome) {
    failure.add("div", run.verdict ? name_of(*run.verdict) : "").text(*run.reason);
  }
  if (repeats.runs.size() < 2) return;
  const Element each = failure.add("div", "soft");
  if (repeats.flakiness()) each.text("Flakiness " + flakiness_text(repeats) + ". ");
  each.text("Runs:");
  for (int number = 1; const RunResult* repeat : repeats.runs) {
    each.text(" ");
    add_link(each, *repeat, folder)
        .set("class", repeat->verdict ? name_of(*repeat->verdict) : "")
        .set("title", verdict_reason_of(*repeat))
        .text(std::to_string(number++));
  }
}

}  // namespace

fs::path write_index_page(const fs::path& folder, const std::vector<RunResult>& results) {
  const Document document("stressrig: " + count_verdicts(results));
  document.body().add("p", "soft").text("stressrig");
  document.body().add("h1").text(count_verdicts(results));
  const Element table = add_table(document.body(), {"Verdict", "Scenario", "What happened"});
  for (const Repeats& repeats : worst_first(results)) add_row(table.add("tr"), repeats, folder);
  fs::path path = folder / "index.html";
  replace_file(path, document.html());
  return path;
}

}  // namespace stressrig
