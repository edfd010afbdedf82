#pragma once

#include <string>
#include <vector>

#include "harness/model/result.h"

namespace stressrig {

/// A test case for each run. A failed expectation is a failure, and an inconclusive run an error.
std::string junit_xml(const std::vector<RunResult>& results);

}  // namespace stressrig
