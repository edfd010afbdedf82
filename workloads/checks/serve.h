#pragma once

#include <functional>
#include <string>

#include "workloads/checks/check.h"

namespace stressrig {

/// The whole of a check's process: reads the order, runs `check`, and prints its figures. What that
/// throws is a failure, and so is any damage that the order's GPUs report meanwhile.
int serve_check(const std::string& order_json,
                const std::function<Figures(const CheckRequest&)>& check);

/// Those that need no libtorch.
Figures run_plain_check(const CheckRequest& order);

}  // namespace stressrig
