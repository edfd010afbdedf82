#pragma once

#include "harness/commands/watch/feed.h"
#include "harness/commands/watch/output_file.h"
#include "harness/commands/watch/parent_access.h"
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
  /// The stream number under which the job's stderr arrives.
  int errors_number;
  const ParentAccess* access;
};

/// The body of the recorder process. Observes the job and prints warnings while it runs. When the
/// job ends, stores the result and explains any failure.
/// Returns true if it has ended a hung job.
bool record(const WatchRequest& request, const ProbeFolder& folder, WatchedPids pids,
            RecorderInputs inputs);

void warn_of_no_record(const std::string& why);

}  // namespace stressrig
