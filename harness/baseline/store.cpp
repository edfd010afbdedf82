#include "harness/baseline/store.h"

#include <algorithm>
#include <cstring>

#include "core/hash.h"
#include "core/json.h"
#include "harness/record/file_names.h"
#include "harness/report/wording.h"

namespace stressrig {
namespace {

constexpr size_t kLongestName = 120;
constexpr size_t kLargestFile = size_t{4} << 20;

struct Head {
  int format = 0;
  std::string kind;

  static void fields(auto& self, auto& field) {
    field("format", self.format);
    field("kind", self.kind);
  }
};

/// Also a damaged one, which must not pass for absent.
bool looks_like_a_baseline(const fs::path& file) {
  return file.extension() == ".json" && !file.filename().string().starts_with('.') &&
         try_read_file(file, kLargestFile)
                 .value_or("")
                 .find(fmt::format("\"{}\"", Baseline::kKind)) != std::string::npos;
}

void add_runs(const fs::path& path, BaselineSet& set) {
  std::vector<fs::path> runs = find_runs({path});
  // Their names are their times.
  std::ranges::stable_sort(runs, std::greater(),
                           [](const fs::path& run) { return run.filename(); });
  for (const fs::path& dir : runs) {
    const StoredRun run(dir);
    const RunResult result = run.result_so_far();
    const std::string title = title_of(result.scenario, result.variant);
    if (set.found.contains(title) || set.unjudged.contains(title)) continue;
    if (result.judged() || (!result.verdict && result.outcome)) {
      set.found[title] = baseline_of(run, result);
    } else {
      set.unjudged[title] = grounds_of(result);
    }
  }
}

}  // namespace

fs::path baseline_file(const fs::path& folder, const std::string& scenario,
                       const std::map<std::string, std::string>& variant) {
  std::string wanted = scenario;
  for (const auto& [key, value] : variant) wanted += fmt::format("--{}={}", key, value);
  // Only what every file system and shell takes as it is.
  std::string name = wanted.substr(0, kLongestName);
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
  const std::string name = printable(file.string());
  const auto text = try_read_file(file, kLargestFile);
  if (!text && errno == ENOENT) return std::nullopt;
  if (!text) throw InputError("cannot read {}: {}", name, std::strerror(errno));
  Head head;
  try {
    head = parse_json<Head>(*text);
    if (head.kind == Baseline::kKind && head.format == kRecordFormat) {
      return parse_json<Baseline>(*text);
    }
  } catch (const InputError& error) {
    throw InputError(
        "the baseline {} is damaged: {}; restore it, or remove it and use --update-baseline", name,
        error.what());
  }
  if (head.format > kRecordFormat) {
    throw InputError("{} has format {}, and this stressrig reads up to {}; use a newer one", name,
                     head.format, kRecordFormat);
  }
  throw InputError("{} is no baseline of stressrig", name);
}

void write_baseline(const fs::path& file, const Baseline& baseline) {
  replace_file_durably(file, json_text(encode(baseline), 2) + "\n");
}

BaselineSet read_baseline_set(const fs::path& path) {
  BaselineSet set;
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(path, ignored);
  if (!fs::exists((is_file ? path.parent_path() : path) / kResultFile, ignored)) {
    for (const fs::path& file : is_file ? std::vector{path} : list_folder(path)) {
      if (!is_file && !looks_like_a_baseline(file)) continue;
      if (auto baseline = read_baseline(file)) set.found[baseline->title()] = *baseline;
    }
    if (!set.found.empty()) return set;
    if (fs::exists(path, ignored) && runs_below(path).empty()) {
      throw InputError("{}: this folder holds no baseline, and no run is below it",
                       printable(path.string()));
    }
  }
  add_runs(path, set);
  return set;
}

}  // namespace stressrig
