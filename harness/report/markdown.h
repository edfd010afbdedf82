#pragma once

#include <string>
#include <vector>

#include "harness/model/result.h"

namespace stressrig {

/// A code span, in which any text stays text, also in a table's cell.
std::string code_span(std::string_view text);

std::string markdown_table(const std::vector<std::string>& heads,
                           const std::vector<std::vector<std::string>>& rows);

/// For a CI service's page: what did not pass and why, and then all scenarios.
std::string markdown_summary(const std::vector<RunResult>& results);

}  // namespace stressrig
