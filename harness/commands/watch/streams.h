#pragma once

#include <vector>

#include "core/fd.h"
#include "harness/commands/watch/output_file.h"
#include "probe/page.h"

namespace stressrig {

/// Sits between the job and the destination of its stdout or stderr, unless the destination is a
/// regular file. The job gets a pseudo-terminal if the destination is a terminal, and otherwise a
/// pipe.
struct Stream {
  /// The job's descriptors that write to this stream. If stdout and stderr refer to the same file,
  /// they share a Stream, which preserves their order.
  std::vector<int> numbers;
  Fd job_end;
  Fd source;
  Fd destination;

  /// Copies the real terminal's size to the job's pseudo-terminal. Returns true if the size
  /// changed.
  bool copy_size() const;
};

/// The streams and files through which the job's stdout and stderr are recorded.
struct JobOutput {
  std::vector<Stream> streams;
  std::vector<OutputFile> files;
  /// The number under which standard error is recorded.
  int errors_number = STDERR_FILENO;
};

/// Prepares to record this process's stdout and stderr, except the descriptors in `closed`. Lists
/// any pseudo-terminals in `node` for the probe.
JobOutput prepare_job_output(const std::vector<int>& closed, probe::NodePage& node);

}  // namespace stressrig
