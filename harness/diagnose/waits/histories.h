#pragma once

#include <map>

#include "harness/model/operation_history.h"
#include "harness/model/operations.h"

namespace stressrig {

/// Joins the histories that the probes of a job's ranks recorded. A null history stands for a rank
/// that is running and has no process group.
///
/// Where the backend only enqueues, an operation counts as pending if it cannot have finished:
/// another participant has not issued it, or has issued something else in its place.
JobOperations merge_histories(const std::map<int, const OperationHistory*>& histories);

}  // namespace stressrig
