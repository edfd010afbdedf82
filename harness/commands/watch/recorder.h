#pragma once

#include "harness/commands/watch/feed.h"
#include "harness/commands/watch/memory_access.h"
#include "harness/commands/watch/output_file.h"
#include "harness/commands/watch/watch.h"
#include "harness/observe/probe_channel.h"

namespace stressrig {

struct WatchedPids {
  pid_t parent;
  pid_t job;
};

struct RecorderInputs {
  /// From the relay.
  Fd output;
  /// From the job's parent.
  Fd events;
  std::vector<OutputFile> files;
  /// The number under which the job's standard error comes.
  int errors_number;
  const MemoryAccess* memory;
};

/// The recorder's process: observes the job, warns while it runs, and at its end stores the result
/// and tells why it failed.
void record(const WatchRequest& request, const ProbeFolder& folder, WatchedPids pids,
            RecorderInputs inputs);

void warn_of_no_record(const std::string& why);

}  // namespace stressrig
