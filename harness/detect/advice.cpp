#include "harness/detect/advice.h"

#include <algorithm>
#include <array>

#include "harness/detect/detector.h"

namespace stressrig {
namespace {

struct Wording {
  Cause cause;
  const char* deed;
  const char* advice;
};

/// The last row serves for any cause without one.
constexpr auto kWordings = std::to_array<Wording>({
    {Cause::host_oom, "ran out of host memory",
     "Give the job more memory or make it use less, and look at what else shares its memory: the "
     "process that is killed need not be the one that grew."},
    {Cause::device_oom, "ran out of GPU memory",
     "Use a smaller batch or model, and look for other processes on the GPU."},
    {Cause::memory_leak, "kept taking more memory",
     "Find what is kept from each epoch or step, such as an unbounded cache or a list of tensors. "
     "More memory only puts the end off."},
    {Cause::fd_exhaustion, "used up its file descriptors",
     "List /proc/PID/fd to see what is opened and not closed. Raise ulimit -n only if the count "
     "levels off."},
    {Cause::pid_exhaustion, "kept starting threads",
     "Find the pool or loader that is made anew and never shut down."},
    {Cause::process_killed, "was killed",
     "Ask who sent the signal: a person, the scheduler, or a daemon that frees memory, such as "
     "earlyoom or systemd-oomd."},
    {Cause::process_crash, "crashed",
     "Run it again with core dumps or under a debugger. If it crashes only on this node, suspect "
     "the node."},
    {Cause::hangup, "was hung up on",
     "A terminal or ssh session closed. Start the job through the scheduler, or with nohup or "
     "setsid."},
    {Cause::ipc_broken, "lost a connection",
     "No process of the rank died first, so look at the other end of that pipe or socket."},
    {Cause::storage_error, "could not get at a file",
     "Check the path, and read the file again. If it is sound, the fault is in the storage or the "
     "way to it: retry "
     "reads, or copy the data to the node."},
    {Cause::disk_full, "ran out of disk space", "Free some space or raise the quota."},
    {Cause::data_corruption, "was given damaged data",
     "Check the file against its checksum. If it is sound, the damage happens on the way: suspect "
     "the storage, the network or the node's memory."},
    {Cause::app_error, "stopped with an error of its own", "Read the end of this rank's log."},
    {Cause::undetermined, "failed",
     "Look at the ranks on other nodes, and at the network between them."},
});

constexpr Wording kEarlyExit{
    Cause::app_error, "left early",
    "Every rank must take part in every collective. Look for a rank with fewer batches, or for a "
    "condition that ends only one rank's loop."};

const Wording& wording_of(const Finding& finding) {
  if (finding.detector == kEarlyExitDetector) return kEarlyExit;
  return *std::ranges::find(kWordings.begin(), kWordings.end() - 1, finding.cause, &Wording::cause);
}

}  // namespace

std::string deed_of(const Finding& finding) {
  return wording_of(finding).deed;
}

std::string advice_for(const Finding& finding) {
  return wording_of(finding).advice;
}

}  // namespace stressrig
