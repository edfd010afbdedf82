#pragma once

#include <vector>

#include "core/fd.h"
#include "harness/commands/watch/output_file.h"
#include "probe/page.h"

namespace stressrig {

/// Stands between the job and where its standard output or error leads, unless that is a
/// regular file. It is a terminal if that is one, and otherwise a pipe.
struct Stream {
  /// The job's descriptors that lead here. Where both lead to one file they share a Stream, which
  /// keeps their order.
  std::vector<int> numbers;
  Fd job_end;
  Fd source;
  Fd destination;

  /// Gives the job's terminal the size of the real one. True if that is a change.
  bool copy_size() const;
};

/// How the job's standard output and error come to be recorded.
struct JobOutput {
  std::vector<Stream> streams;
  std::vector<OutputFile> files;
  /// The number under which standard error is recorded.
  int errors_number = STDERR_FILENO;
};

/// For this process's own, except those in `closed`. It tells the probe of terminals.
JobOutput prepare_job_output(const std::vector<int>& closed, probe::NodePage& node);

}  // namespace stressrig
