#pragma once

#include <functional>
#include <vector>

#include "harness/commands/cli/commands.h"
#include "harness/model/result.h"

namespace stressrig {

/// Makes the folder of a file that `flag` names, so that a mistake shows before anything is run.
void prepare_output(const std::optional<std::string>& file, const char* flag);

/// Replaces a file in one step; but just writes to what is none, such as /dev/stdout or a link.
void write_output(const std::string& file, const std::string& content);

/// Gives false, after saying why, if a file was asked for and the disk refused it.
bool write_if_asked(const std::optional<std::string>& file,
                    const std::function<std::string()>& content);

void prepare_suite_files(const SuiteFiles& files);

/// Writes all that it can. Gives false, after saying why, if the disk refused any.
bool write_suite_files(const SuiteFiles& files, const std::vector<RunResult>& results);

/// Runs `write`. Gives false, after saying why, if it threw.
bool try_writing(const std::function<void()>& write);

}  // namespace stressrig
