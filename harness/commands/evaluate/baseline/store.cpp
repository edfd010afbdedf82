#include "harness/commands/evaluate/baseline/store.h"

#include <algorithm>
#include <cstring>

#include "core/hash.h"
#include "harness/record/file_names.h"
#include "harness/record/journal_check.h"
#include "harness/record/json_file.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

constexpr size_t kMaxNameLength = 120;
constexpr Bytes kMaxBaselineSize = kMiB * 4;

bool is_baseline(const Json& document) {
  return document.contains("kind") && document["kind"] == Baseline::kKind;
}

Baseline baseline_in(const Json& document, const fs::path& file) {
  const std::string name = printable(file.string());
  if (!is_baseline(document)) throw InputError("{} is not a stressrig baseline", name);
  check_format(document, file);
  auto baseline = decode_document<Baseline>(document, file);
  if (baseline.scenario.empty()) throw InputError("{} is damaged: it names no scenario", name);
  return baseline;
}

void add_baselines(const fs::path& path, ResultReader& reader, BaselineSet& set) {
  std::map<std::string, fs::path> files;
  for (const fs::path& file : reader.find_documents(path, ResultReader::Depth::top_level)) {
    reader.try_read(file, [&] {
      const Json document = read_json_file(file, kMaxBaselineSize);
      // The folder may contain unrelated JSON files, which are skipped. An empty document is not
      // skipped, because it may be a wiped baseline.
      const bool is_foreign =
          !document.empty() && !is_baseline(document) && !document.contains("fingerprint");
      if (file != path && is_foreign) return;
      const Baseline baseline = baseline_in(document, file);
      const std::string title = baseline.title();
      files.try_emplace(title, file);
      if (encode(set.found.try_emplace(title, baseline).first->second) != encode(baseline)) {
        throw InputError("{} and {} are different baselines of {}; remove one",
                         printable(files.at(title).string()), printable(file.string()), title);
      }
    });
  }
}

void add_run(const fs::path& dir, BaselineSet& set) {
  const StoredRun run(dir);
  const RunResult result = run.result_so_far();
  const std::string title = title_of(result.scenario, result.variant);
  if (set.found.contains(title) || set.unjudged.contains(title)) return;
  if (!result.judged() && (result.verdict || !result.outcome)) {
    set.unjudged[title] = verdict_reason_of(result);
    return;
  }
  try {
    check_journals(run, result, JournalUse::details);
    set.found[title] = baseline_of(run, result);
  } catch (const InputError&) {
    // Record the title, so that an earlier run is not used in place of the unreadable one.
    set.unjudged[title] = "the journal of its latest run cannot be read";
    throw;
  }
}

void add_runs(std::vector<fs::path> runs, ResultReader& reader, BaselineSet& set) {
  // Sort newest first. A run folder's name is its timestamp, so symlinks are resolved first.
  std::ranges::stable_sort(runs, std::greater(), [](const fs::path& run) {
    std::error_code ignored;
    return (fs::is_symlink(run, ignored) ? fs::canonical(run, ignored) : run).filename();
  });
  for (const fs::path& dir : runs) reader.try_read(dir, [&] { add_run(dir, set); });
}

}  // namespace

fs::path baseline_file(const fs::path& folder, const std::string& scenario,
                       const std::map<std::string, std::string>& variant) {
  std::string wanted = scenario;
  for (const auto& [key, value] : variant) wanted += fmt::format("--{}={}", key, value);
  // Keep only characters that are safe in every file system and shell.
  std::string name = wanted.substr(0, kMaxNameLength);
  std::ranges::replace_if(
      name,
      [](unsigned char c) {
        return c >= 0x80 || (std::isalnum(c) == 0 && (c == 0 || std::strchr("_-=.", c) == nullptr));
      },
      '_');
  if (name.starts_with('.') || name.starts_with('-')) name[0] = '_';
  if (name != wanted) name += fmt::format("-{:08x}", stable_hash(wanted) >> 32);
  return folder / (name + ".json");
}

std::optional<Baseline> read_baseline(const fs::path& file) {
  if (!may_exist(file)) return std::nullopt;
  Json document;
  try {
    document = read_json_file(file, kMaxBaselineSize);
  } catch (const InputError& error) {
    throw InputError("{}; restore the baseline, or remove it and use --update-baseline",
                     error.what());
  }
  return baseline_in(document, file);
}

void write_baseline(const fs::path& file, const Baseline& baseline) {
  replace_file_durably(file, json_text(encode(baseline), 2) + "\n");
}

BaselineSet read_baseline_set(const fs::path& path, ResultReader& reader) {
  BaselineSet set;
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(path, ignored);
  if (!is_run_folder(is_file ? path.parent_path() : path)) {
    add_baselines(path, reader, set);
    if (!set.found.empty() || is_file) return set;
  }
  const std::vector<fs::path> runs = reader.find_runs(path);
  if (runs.empty() && !reader.has_unreadable_in(path)) {
    throw InputError("{}: this folder holds no baseline, and no run is below it",
                     printable(path.string()));
  }
  add_runs(runs, reader, set);
  return set;
}

}  // namespace stressrig
