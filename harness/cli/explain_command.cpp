#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/text.h"
#include "harness/cli/commands.h"
#include "harness/cli/output.h"
#include "harness/explain/log_source.h"
#include "harness/explain/text_report.h"
#include "harness/record/file_names.h"

namespace stressrig {
namespace {

bool is_run(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = path.filename() == kResultFile ? path.parent_path() : path;
  return fs::exists(folder / kResultFile, ignored) &&
         fs::exists(folder / kObservationsFile, ignored);
}

class LogReading {
 public:
  explicit LogReading(const Signatures& signatures) : scanner_(signatures) {}

  void add(const std::string& argument) {
    std::error_code ignored;
    if (argument == "-") {
      read("standard input", Fd(dup(STDIN_FILENO)), true);
    } else if (!fs::is_directory(argument, ignored)) {
      read_file(argument, true);
    } else {
      const size_t before = texts_;
      add_folder(argument);
      if (texts_ == before) throw InputError("{}: no log is in this folder", printable(argument));
    }
  }

  Scan finish() { return scanner_.finish(); }

 private:
  /// Of a stored run only the logs are logs.
  void add_folder(const fs::path& folder) {
    std::error_code ignored;
    for (const fs::path& entry : list_folder(is_run(folder) ? folder / kLogsFolder : folder)) {
      if (entry.filename().string().starts_with('.')) continue;
      if (fs::is_regular_file(entry, ignored)) read_file(entry, false);
      if (fs::is_directory(fs::symlink_status(entry, ignored))) add_folder(entry);
    }
  }

  void read_file(const fs::path& path, bool named) {
    std::error_code ignored;
    if (const fs::path real = fs::canonical(path, ignored);
        !real.empty() && !seen_.insert(real).second) {
      ++texts_;
      return;
    }
    Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file) return read(path, std::move(file), named);
    const std::string why =
        fmt::format("cannot read {}: {}", printable(path.string()), std::strerror(errno));
    if (named) throw InputError("{}", why);
    print_warning(why);
  }

  void read(const std::string& name, Fd file, bool named) {
    scanner_.begin_file(name);
    const LogRead read = read_log(std::move(file), [this](std::string_view line, int64_t number) {
      scanner_.take(line, number);
    });
    if (read.binary && named) {
      throw InputError("{} is not text; of compressed files only gzip is read", printable(name));
    }
    if (!read.binary) ++texts_;
    if (read.problem) {
      print_warning(fmt::format("{} was not read to its end: {}", printable(name), *read.problem));
    }
  }

  Scanner scanner_;
  std::set<fs::path> seen_;
  size_t texts_ = 0;
};

Explanation explanation_of(std::vector<std::string> logs, const Signatures& signatures) {
  if (logs.size() == 1 && is_run(logs[0])) return explain(StoredRun(logs[0]), signatures);
  if (logs.empty() && isatty(STDIN_FILENO) == 1) {
    throw InputError(
        "name a log or a run's folder, or pipe a log in; see 'stressrig explain --help'");
  }
  if (logs.empty()) logs.emplace_back("-");
  LogReading reading(signatures);
  for (const std::string& log : logs) reading.add(log);
  return explain(reading.finish(), signatures);
}

}  // namespace

int explain_command(const std::vector<std::string>& logs,
                    const std::vector<std::string>& signature_files, bool json) {
  const Signatures signatures(
      std::vector<fs::path>(signature_files.begin(), signature_files.end()));
  const Explanation explanation = explanation_of(logs, signatures);
  if (json) {
    print_json(encode(explanation));
  } else {
    print_document(explanation_text(explanation, Terminal(STDOUT_FILENO)));
  }
  return kExitPass;
}

}  // namespace stressrig
