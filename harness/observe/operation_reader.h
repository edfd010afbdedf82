#pragma once

#include <optional>

#include "harness/model/operation_history.h"
#include "probe/operation_log.h"

namespace stressrig {

/// Reads the operations that a rank's probe has recorded.
class OperationReader {
 public:
  /// Returns nullopt if the log has not changed since the last result, or changed during the read.
  std::optional<OperationHistory> take(const probe::OperationLog& log);
  /// The next `take` returns the log even if it has not changed.
  void forget() { version_ = 0; }

 private:
  uint64_t version_ = 0;
};

}  // namespace stressrig
