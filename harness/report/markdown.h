#pragma once

#include <string>
#include <vector>

#include "harness/model/result.h"

namespace stressrig {

/// A Markdown code span that shows any text literally, also inside a table cell.
std::string code_span(std::string_view text);

std::string markdown_table(const std::vector<std::string>& heads,
                           const std::vector<std::vector<std::string>>& rows);

/// A summary for a CI job's page: the scenarios that did not pass and why, then a table of all
/// scenarios.
std::string markdown_summary(const std::vector<RunResult>& results);

}  // namespace stressrig
