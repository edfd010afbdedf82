#pragma once

#include <functional>
#include <vector>

#include "harness/commands/cli/commands.h"
#include "harness/model/result.h"

namespace stressrig {

/// Creates the folder for the output file of `flag`, so that a bad path fails before anything runs.
void prepare_output(const std::optional<std::string>& file, const char* flag);

/// Replaces a regular file atomically. Any other path, such as /dev/stdout or a symlink, is written
/// directly.
void write_output(const std::string& file, const std::string& content);

/// Writes `file` if it is set. If the write fails, prints the error and returns false.
bool write_if_asked(const std::optional<std::string>& file,
                    const std::function<std::string()>& content);

void prepare_suite_files(const SuiteFiles& files);

/// Tries to write every file. If any write fails, prints the error and returns false.
bool write_suite_files(const SuiteFiles& files, const std::vector<RunResult>& results);

/// Calls `write`. If it throws, prints the error and returns false.
bool try_writing(const std::function<void()>& write);

}  // namespace stressrig
