// `lint` and `schema`.

#include <algorithm>

#include "core/secrets/secrets.h"
#include "core/yaml/error_list.h"
#include "harness/commands/cli/output.h"
#include "harness/commands/cli/selection.h"
#include "harness/scenario/json_schema.h"

namespace stressrig {
namespace {

struct LintError {
  std::optional<std::string> error;
  std::optional<int> line;
  std::optional<int> column;

  static void fields(auto& self, auto& field) {
    field("error", self.error);
    field("line", self.line);
    field("column", self.column);
  }
};

struct FileReport {
  std::string file;
  size_t runs = 0;
  std::vector<LintError> errors;
  std::vector<std::string> warnings;

  void add(const YamlError& error) {
    LintError& added = errors.emplace_back(LintError{hidden_by_form(error.what())});
    if (error.position.line == 0) return;
    added.line = error.position.line;
    added.column = error.position.column;
  }

  static void fields(auto& self, auto& field) {
    field("file", self.file);
    field("runs", self.runs);
    const LintError first = self.errors.empty() ? LintError() : self.errors.front();
    LintError::fields(first, field);
    field("errors", self.errors);
    field("warnings", self.warnings);
  }
};

FileReport lint(const fs::path& file, const std::vector<Override>& overrides) {
  FileReport report{file};
  try {
    for (const Plan& plan : load_plans(file, overrides, Strictness::lint)) {
      ++report.runs;
      std::ranges::copy_if(
          plan.warnings, std::back_inserter(report.warnings), [&](const std::string& warning) {
            return std::ranges::find(report.warnings, warning) == report.warnings.end();
          });
    }
  } catch (const YamlErrors& several) {
    for (const YamlError& error : several.all) report.add(error);
  } catch (const YamlError& error) {
    report.add(error);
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
    for (const LintError& each : report.errors) {
      all_sound = false;
      Terminal(STDERR_FILENO).write(each.error.value_or("") + "\n");
    }
    if (report.errors.empty() && !json) {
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
