#pragma once

#include <functional>
#include <string>

#include "workloads/checks/check.h"

namespace stressrig {

/// The main function of a check's process. Parses the CheckRequest, runs `check`, and prints the
/// figures. An exception from `check` is a failure, except that CannotCheck is inconclusive. Damage
/// that the requested GPUs report during the check is also a failure.
int serve_check(const std::string& request_json,
                const std::function<Figures(const CheckRequest&)>& check);

/// Runs one of the checks that need no libtorch.
Figures run_plain_check(const CheckRequest& request);

}  // namespace stressrig
