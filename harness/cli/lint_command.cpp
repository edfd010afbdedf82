// `lint` and `schema`.

#include <algorithm>

#include "harness/cli/output.h"
#include "harness/cli/selection.h"
#include "harness/scenario/json_schema.h"
#include "harness/secrets/secrets.h"

namespace stressrig {
namespace {

struct FileReport {
  std::string file;
  size_t runs = 0;
  std::optional<std::string> error;
  std::optional<int> line;
  std::optional<int> column;
  std::vector<std::string> warnings;

  static void fields(auto& self, auto& field) {
    field("file", self.file);
    field("runs", self.runs);
    field("error", self.error);
    field("line", self.line);
    field("column", self.column);
    field("warnings", self.warnings);
  }
};

FileReport lint(const fs::path& file, const std::vector<Override>& overrides) {
  FileReport report{file};
  try {
    for (const Plan& plan : load_plans(file, overrides)) {
      ++report.runs;
      std::ranges::copy_if(
          plan.warnings, std::back_inserter(report.warnings), [&](const std::string& warning) {
            return std::ranges::find(report.warnings, warning) == report.warnings.end();
          });
    }
  } catch (const ScenarioError& error) {
    report.error = hidden_by_form(error.what());
    if (error.position.line > 0) {
      report.line = error.position.line;
      report.column = error.position.column;
    }
  }
  return report;
}

}  // namespace

int lint_command(const Selection& selection, bool json) {
  const std::vector<Override> overrides = overrides_of(selection);
  std::vector<FileReport> reports;
  bool all_sound = true;
  for (const fs::path& file : files_of(selection)) {
    const FileReport& report = reports.emplace_back(lint(file, overrides));
    for (const std::string& warning : report.warnings) print_warning(warning);
    if (report.error) {
      all_sound = false;
      Terminal(STDERR_FILENO).write(*report.error + "\n");
    } else if (!json) {
      print_document(fmt::format("{}: ok{}\n", printable(report.file),
                                 report.runs > 1 ? fmt::format(", {} runs", report.runs) : ""));
    }
  }
  if (json) print_json({{"files", encode(reports)}});
  return all_sound ? kExitPass : kExitBadInput;
}

int schema_command() {
  print_document(json_text(scenario_json_schema(), 2) + "\n");
  return kExitPass;
}

}  // namespace stressrig
