#pragma once

#include "tests/support/rig.h"

namespace stressrig::test {

/// Runs a job bare and under `watch`, to compare the two.
class BareAndWatched : public Rig {
 protected:
  struct Outcome {
    Reply reply;
    /// The names of the job's processes that outlived it. They have been killed since.
    Words survivors;
  };

  Outcome run_bare(const Words& command);
  Outcome run_watched(const Words& command, Words flags = {});

  /// Output, errors, exit status and survivors must be equal, but for stressrig's own warnings and
  /// its report of a failure. Gives what the bare job printed.
  Reply expect_unchanged(const Words& command, const Words& flags = {});

 private:
  Outcome outcome_of(Running job) const;
};

}  // namespace stressrig::test
