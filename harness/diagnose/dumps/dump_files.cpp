#include "harness/diagnose/dumps/dump_files.h"

#include <re2/re2.h>

#include "core/error.h"
#include "core/text.h"
#include "harness/diagnose/dumps/pickle.h"

namespace stressrig {
namespace {

struct DumpName {
  int rank = 0;
  /// The name without the rank.
  std::string pattern;
};

std::optional<DumpName> parse_dump_name(const fs::path& file) {
  static const RE2 kName(R"((|.*\D)(\d{1,7})(\D*))", RE2::Latin1);
  std::string before;
  std::string after;
  int rank = 0;
  if (!RE2::FullMatch(file.filename().string(), kName, &before, &rank, &after) ||
      rank >= kMaxDumpRanks) {
    return std::nullopt;
  }
  return DumpName{rank, before + "/" + after};
}

}  // namespace

bool DumpFiles::offer(const fs::path& file) {
  std::error_code ignored;
  // Reading from a pipe would take the bytes away from the log scanner.
  const auto start = fs::is_regular_file(file, ignored) ? try_read_file(file, 256) : std::nullopt;
  if (start && start->empty()) flawed_[file] = "it is empty";
  if (!start || !looks_like_dump(*start)) return false;
  try {
    if (fs::file_size(file, ignored) > kMaxDumpBytes) {
      throw InputError("it is larger than {} MiB", kMaxDumpBytes >> 20);
    }
    const Dump dump = parse_dump(try_read_file(file, kMaxDumpBytes).value_or(""));
    const auto name = parse_dump_name(file);
    if (!name) {
      problem_ = fmt::format(
          "the rank of the dump {} is unknown; end its name with the rank, as in trace_3",
          printable(file.string()));
    } else if (files_.contains(name->rank)) {
      if (problem_) return true;
      problem_ = fmt::format("{} and {} are both dumps of rank {}; give the dumps of one job only",
                             printable(files_.at(name->rank).string()), printable(file.string()),
                             name->rank);
    } else {
      merger_.add(name->rank, dump);
      files_[name->rank] = file;
      name_patterns_.insert(name->pattern);
    }
    return true;
  } catch (const InputError& error) {
    // A log in JSON may begin with this key too.
    static const RE2 kVersionFirst(R"(^[^"]*"version")", RE2::Latin1);
    if (looks_like_pickle(*start) || !RE2::PartialMatch(*start, kVersionFirst)) {
      flawed_[file] = error.what();
    }
    return false;
  }
}

std::optional<std::string> DumpFiles::flaw_of(const fs::path& file) const {
  const auto found = flawed_.find(file);
  return found != flawed_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<JobDumps> DumpFiles::finish() {
  if (files_.empty() || problem_) return std::nullopt;
  JobDumps dumps{.files = files_};
  for (const auto& [file, flaw] : flawed_) {
    const auto name = parse_dump_name(file);
    if (name && name_patterns_.contains(name->pattern) && !files_.contains(name->rank)) {
      dumps.unusable[name->rank] = {file, flaw};
      merger_.add_unusable(name->rank);
    }
  }
  dumps.operations = merger_.finish();
  return dumps;
}

}  // namespace stressrig
