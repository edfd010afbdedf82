#include "harness/commands/cli/suite_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "harness/commands/cli/run_settings.h"
#include "harness/report/junit.h"
#include "harness/report/markdown.h"
#include "harness/report/terminal.h"

namespace stressrig {
namespace {

bool is_special(const std::string& file) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(file, ignored);
  return fs::exists(status) && !fs::is_regular_file(status);
}

}  // namespace

void prepare_output(const std::optional<std::string>& file, const char* flag) {
  if (!file) return;
  if (std::error_code ignored;
      !fs::path(*file).has_filename() || fs::is_directory(*file, ignored)) {
    throw InputError("{} needs the name of a file, not '{}'", flag, printable(*file));
  }
  if (!is_special(*file)) writable_folder(fs::absolute(*file).parent_path(), flag);
}

void write_output(const std::string& file, const std::string& content) {
  if (!is_special(file)) return replace_file(file, content);
  // If stdout is redirected to a file, reopening it would truncate the earlier output.
  const Fd opened = file == "/dev/stdout" ? Fd(dup(STDOUT_FILENO))
                                          : open_file(file, O_WRONLY | O_CREAT | O_TRUNC);
  if (!write_all(opened.get(), content)) throw_errno("cannot write {}", file);
}

void prepare_suite_files(const SuiteFiles& files) {
  prepare_output(files.junit, "--junit");
  prepare_output(files.summary, "--summary");
}

bool try_writing(const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const std::exception& error) {
    Terminal(STDERR_FILENO).write(fmt::format("stressrig: {}\n", printable(error.what())));
    return false;
  }
}

bool write_if_asked(const std::optional<std::string>& file,
                    const std::function<std::string()>& content) {
  return !file || try_writing([&] { write_output(*file, content()); });
}

bool write_suite_files(const SuiteFiles& files, const std::vector<RunResult>& results) {
  const bool has_junit = write_if_asked(files.junit, [&] { return junit_xml(results); });
  return write_if_asked(files.summary, [&] { return markdown_summary(results); }) && has_junit;
}

}  // namespace stressrig
