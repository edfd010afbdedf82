#pragma once

#include "harness/monitor/probe_channel.h"
#include "harness/watch/feed.h"
#include "harness/watch/watch.h"

namespace stressrig {

struct WatchedPids {
  pid_t parent;
  pid_t job;
};

/// The recorder's process: observes the job, warns while it runs, and at its end stores the result
/// and tells why it failed. `output` comes from the relay and `events` from the job's parent.
void record(const WatchRequest& request, const ProbeFolder& folder, WatchedPids pids, Fd output,
            Fd events);

void warn_of_no_record(const std::string& why);

}  // namespace stressrig
