#pragma once

#include <vector>

#include "core/fd.h"

namespace stressrig {

/// Stands between the job and where its standard output or error leads. It is a terminal if that
/// is one, and otherwise a pipe.
struct Stream {
  /// The job's descriptors that lead here. Where both lead to one file they share a Stream, which
  /// keeps their order.
  std::vector<int> numbers;
  Fd job_end;
  Fd source;
  Fd destination;

  /// Gives the job's terminal the size of the real one.
  void copy_size() const;
};

/// For this process's standard output and error.
std::vector<Stream> make_streams();

}  // namespace stressrig
