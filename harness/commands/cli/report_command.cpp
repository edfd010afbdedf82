#include "harness/commands/cli/commands.h"
#include "harness/commands/cli/output.h"
#include "harness/commands/cli/suite_files.h"
#include "harness/commands/evaluate/baseline/stacks_page.h"
#include "harness/commands/evaluate/baseline/store.h"
#include "harness/commands/watch/gather.h"
#include "harness/record/file_names.h"
#include "harness/record/journal_check.h"
#include "harness/report/html/index_page.h"
#include "harness/report/html/run_page.h"

namespace stressrig {
namespace {

void write_stacks_page(const std::vector<std::string>& sources, const std::string& file,
                       ResultReader& reader) {
  std::vector<Baseline> all;
  for (const std::string& source : sources) {
    for (const auto& [title, baseline] : read_baseline_set(source, reader).found) {
      if (baseline.verdict == name_of(Verdict::pass)) all.push_back(baseline);
    }
  }
  if (all.empty()) reader.throw_if_any_unreadable();
  write_output(file, stacks_page(all));
}

/// One row of the reports on a suite.
struct ReportEntry {
  fs::path path;
  RunResult result;
  /// The whole run was readable, so its page can be regenerated.
  bool intact = false;
};

/// Unreadable entries are included as inconclusive runs, unless they are known to have failed.
std::vector<ReportEntry> read_entries(const std::vector<std::string>& paths, ResultReader& reader) {
  std::vector<ReportEntry> entries;
  for (const fs::path& dir : reader.find_all_runs(paths)) {
    // A watched job's tasks may all have been killed before one could merge their partial records.
    const bool gathered = reader.try_read(dir, [&] { gather_stale(dir); });
    reader.try_read(dir, [&] {
      const StoredRun run(dir);
      ReportEntry& entry = entries.emplace_back(ReportEntry{dir, run.result_so_far()});
      // A run may have been moved since it was stored.
      entry.result.dir = dir;
      check_journals(run, entry.result, JournalUse::details);
      entry.intact = gathered;
    });
  }
  if (entries.empty()) reader.throw_if_any_unreadable();
  for (const auto& [path, why] : reader.unreadable()) {
    auto entry = std::ranges::find(entries, fs::path(path), &ReportEntry::path);
    if (entry == entries.end()) entry = entries.insert(entry, {path, {.scenario = path}});
    if (entry->result.verdict == Verdict::fail) continue;
    entry->result.verdict = Verdict::inconclusive;
    entry->result.reason = why;
  }
  return entries;
}

/// True if `path` is below `folder` either lexically or after resolving symlinks. The lexical test
/// covers a symlink that points out of the folder.
bool is_below(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  const auto stays_inside = [](const fs::path& way) {
    return !way.empty() && *way.begin() != "..";
  };
  return stays_inside(path.lexically_relative(folder)) ||
         stays_inside(fs::relative(path, folder, ignored));
}

/// Appends each file that it writes to `written`. Returns false if any write failed.
bool write_reports(const ReportFlags& flags, ResultReader& reader,
                   std::vector<std::string>& written) {
  const std::vector<ReportEntry> entries = read_entries(flags.runs, reader);
  bool whole = true;
  const auto write = [&](const auto& page) {
    whole = try_writing([&] { written.push_back(page()); }) && whole;
  };
  std::vector<RunResult> results;
  for (const ReportEntry& entry : entries) {
    results.push_back(entry.result);
    if (!entry.intact) continue;
    write([&] {
      write_run_page(StoredRun(entry.path), entry.result);
      return entry.path / kReportFile;
    });
  }
  for (const fs::path folder : flags.runs) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored) || is_run_folder(folder)) {
      continue;
    }
    std::vector<RunResult> below;
    for (const ReportEntry& entry : entries) {
      if (is_below(entry.path, folder)) below.push_back(entry.result);
    }
    write([&] { return write_index_page(folder, below); });
  }
  if (!write_suite_files(flags.files, results)) return false;
  for (const auto& file : {flags.files.junit, flags.files.summary}) {
    if (file) written.push_back(*file);
  }
  return whole;
}

}  // namespace

int report_command(const ReportFlags& flags, bool json) {
  prepare_suite_files(flags.files);
  prepare_output(flags.stacks_page, "--stacks-page");
  std::vector<std::string> written;
  ResultReader reader;
  bool whole = true;
  if (flags.stacks_page) {
    write_stacks_page(flags.runs, *flags.stacks_page, reader);
    written.push_back(*flags.stacks_page);
  } else {
    whole = write_reports(flags, reader, written);
  }
  if (json) {
    print_json({{"written", written}, {"unreadable", encode(reader.unreadable())}});
  } else {
    for (const std::string& file : written) Terminal(STDERR_FILENO).write(printable(file) + "\n");
  }
  print_unreadable(reader.unreadable());
  return whole && reader.unreadable().empty() ? kExitPass : kExitInconclusive;
}

}  // namespace stressrig
