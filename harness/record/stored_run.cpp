#include "harness/record/stored_run.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "core/json.h"
#include "harness/record/file_names.h"

namespace stressrig {
namespace {

struct FormatOnly {
  int format = 0;

  static void fields(auto& self, auto& field) { field("format", self.format); }
};

[[noreturn]] void refuse_folder(const fs::path& dir) {
  const std::string why = std::strerror(errno);
  std::string hint = "a run's folder is <out>/<scenario>/<run id>";
  for (const fs::path& entry : list_folder(dir)) {
    std::error_code ignored;
    if (fs::exists(entry / kResultFile, ignored)) {
      hint = fmt::format("did you mean its latest run, {}?", printable(entry.string()));
    }
  }
  throw InputError("cannot read {}: {}; {}", printable((dir / kResultFile).string()), why, hint);
}

template <class Entry>
void read_journal(const fs::path& path, const std::function<void(const Entry&)>& take) {
  std::ifstream file(path);
  if (!file) throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  std::string line;
  for (int64_t number = 1; std::getline(file, line); ++number) {
    Entry entry;
    try {
      entry = parse_json<Entry>(line);
    } catch (const UnknownWord&) {
      continue;
    } catch (const InputError& error) {
      if (file.eof()) return;
      throw InputError("{}:{} is damaged: {}", path.string(), number, error.what());
    }
    take(entry);
  }
}

void collect_runs(const fs::path& path, std::vector<fs::path>& found) {
  std::error_code ignored;
  if (fs::exists(path / kResultFile, ignored)) return found.push_back(path);
  for (const fs::path& entry : list_folder(path)) {
    if (fs::is_directory(fs::symlink_status(entry, ignored)) ||
        fs::exists(entry / kResultFile, ignored)) {
      collect_runs(entry, found);
    }
  }
}

}  // namespace

StoredRun::StoredRun(const fs::path& path) {
  std::error_code ignored;
  dir_ = fs::is_regular_file(path, ignored) ? path.parent_path() : path;
  const auto text = try_read_file(dir_ / kResultFile);
  if (!text) refuse_folder(dir_);
  const std::string name = printable((dir_ / kResultFile).string());
  int format = 0;
  try {
    format = parse_json<FormatOnly>(*text).format;
    if (format == kRecordFormat) summary_ = parse_json<Summary>(*text);
  } catch (const InputError& error) {
    throw InputError("{} is damaged: {}", name, error.what());
  }
  if (format < 1) throw InputError("{} is not a result of stressrig: it has no format", name);
  if (format > kRecordFormat) {
    throw InputError("{} has format {}, and this stressrig reads up to {}; use a newer one", name,
                     format, kRecordFormat);
  }
}

RunResult StoredRun::result_so_far() const {
  try {
    return parse_json<RunResult>(try_read_file(dir_ / kResultFile).value_or(""));
  } catch (const InputError& error) {
    throw InputError("{} is damaged, or from a newer stressrig: {}",
                     printable((dir_ / kResultFile).string()), error.what());
  }
}

std::optional<RunResult> StoredRun::result() const {
  try {
    RunResult result = result_so_far();
    return result.outcome ? std::optional(std::move(result)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

fs::path StoredRun::plan_file() const {
  return dir_ / kPlanFile;
}

void StoredRun::read_observations(const std::function<void(const Observation&)>& take) const {
  read_journal(dir_ / kObservationsFile, take);
}

void StoredRun::read_faults(const std::function<void(const FaultEntry&)>& take) const {
  read_journal(dir_ / kFaultsFile, take);
}

std::vector<fs::path> runs_below(const fs::path& path) {
  std::vector<fs::path> found;
  collect_runs(path, found);
  return found;
}

std::vector<fs::path> find_runs(const std::vector<std::string>& paths) {
  std::vector<fs::path> runs;
  std::set<fs::path> seen;
  for (const fs::path path : paths) {
    std::error_code error;
    const std::vector<fs::path> found =
        runs_below(fs::is_regular_file(path, error) ? fs::absolute(path).parent_path() : path);
    if (found.empty()) {
      throw InputError(
          "{}: {}", printable(path.string()),
          fs::exists(path, error) ? "no stored run is in or below this folder" : "no such folder");
    }
    std::ranges::copy_if(found, std::back_inserter(runs), [&](const fs::path& run) {
      return seen.insert(fs::canonical(run, error)).second;
    });
  }
  return runs;
}

}  // namespace stressrig
