#include "harness/record/stored_run.h"

#include <fstream>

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

std::optional<RunResult> StoredRun::result() const {
  try {
    auto result = parse_json<RunResult>(try_read_file(dir_ / kResultFile).value_or(""));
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

}  // namespace stressrig
