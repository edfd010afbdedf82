#pragma once

#include <vector>

#include "core/process.h"
#include "harness/model/observation.h"
#include "probe/page.h"

namespace stressrig {

/// Turns the steps that a trainer has published into observations.
class StepReader {
 public:
  /// `trainer` may be null. Very fast steps are sampled, but steps with a digest, a non-finite
  /// value or a changed number of collectives have priority.
  std::vector<StepReport> take(const probe::Page& page, const Process* trainer);

 private:
  Duration queued_since_last(const Process* trainer);

  uint64_t read_ = 0;
  int64_t collectives_ = 0;
  decltype(probe::StepTimes::in_group) in_group_{};
  double allowance_ = 0;
  Duration topped_up_at_{};
  pid_t pid_ = 0;
  Duration queued_{};
};

}  // namespace stressrig
