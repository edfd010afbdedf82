#include "harness/diagnose/advice.h"

#include <algorithm>
#include <array>

#include "harness/diagnose/detectors/detector.h"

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
     "For a co-tenant, find it with nvidia-smi. For fragmentation, set "
     "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True. For growth, find the tensors that are "
     "kept. Otherwise use a smaller batch or model."},
    {Cause::device_error, "had a kernel fail on its GPU",
     "Run it again with CUDA_LAUNCH_BLOCKING=1 to find the kernel. If it fails on this GPU alone, "
     "run stressrig validate there."},
    {Cause::gpu_hardware, "had its GPU fail",
     "Take the node out of service, look for Xid lines in its kernel log, and run stressrig "
     "validate there."},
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
    {Cause::checkpoint_corruption, "found its checkpoint damaged",
     "Go back to an earlier one. Write each under another name and rename it when it is whole, "
     "keep "
     "the last few, and check a checksum on loading."},
    {Cause::shm_exhaustion, "found /dev/shm full",
     "Give it more (Docker: --shm-size; Kubernetes: an emptyDir in memory), or use fewer loader "
     "workers or a smaller prefetch."},
    {Cause::preemption, "was told to end",
     "The scheduler took the node back, or the job met its time limit. Save a checkpoint on "
     "SIGTERM, and requeue the job."},
    {Cause::hang, "stopped making progress",
     "Read its stacks, in the run's folder under stacks/. The other ranks only wait for it."},
    {Cause::collective_mismatch, "fell out of step in collectives",
     "Every rank must begin the same collectives in the same order. Look for one inside a "
     "condition that depends on the rank or its data."},
    {Cause::straggler, "held the other ranks up",
     "Look at what else runs on its node, at its clock speeds, and at whether it is given more "
     "work than the others."},
    {Cause::network, "lost their connections, though none had died",
     "Look at what lies between the ranks: a firewall, a NAT's idle timeout, a link's error "
     "counters."},
    {Cause::node_lost, "fell silent as a whole",
     "It has crashed, frozen, or lost all of its network. Look at its console, at its kernel log "
     "from before the reboot, and at its Reason in scontrol show node."},
    {Cause::rendezvous, "could not have the job's port",
     "Find who listens there with ss -ltnp; often it is a stale job. Or choose another "
     "MASTER_PORT."},
    {Cause::numeric, "computed a NaN",
     "Run it again from the last checkpoint. If that fails at the same step, suspect the data or "
     "the learning rate; if not, the rank's hardware."},
    {Cause::silent_corruption, "came to differ from the other replicas",
     "Go back to a checkpoint from before that step. If no code updates weights on one rank alone, "
     "test its memory and its GPU."},
    {Cause::app_error, "stopped with an error of its own", "Read the end of this rank's log."},
    {Cause::undetermined, "failed",
     "Look at the ranks on other nodes, and at the network between them."},
});

/// For detectors whose findings need other words than their cause has.
constexpr auto kWordingsByDetector = std::to_array<std::pair<std::string_view, Wording>>({
    {kEarlyExitDetector,
     {Cause::app_error, "left early",
      "Every rank must take part in every collective. Look for a rank with fewer batches, or for a "
      "condition that ends only one rank's loop."}},
    {kSlowStorageDetector,
     {Cause::storage_error, "was held up by slow storage",
      "The files are sound and the rank is not slow. Look at the load on the storage and the way "
      "to it, or copy the data to the node."}},
    {kLinkDetector,
     {Cause::network, "could not get data across the network, though no node or process had died",
      "Look at the cable, the switch port and the firewall between those nodes, and at their "
      "interfaces' error counters."}},
    {kLossDetector,
     {Cause::network, "were held up by a link that loses packets",
      "Look at the error and drop counters of both nodes' interfaces and of their switch ports, "
      "and at the MTU."}},
    {kSlowLinkDetector,
     {Cause::network, "were held up by a slow link",
      "No rank is slow. Look at what else uses that link, and at the speed that it has "
      "negotiated."}},
    {kThrottleDetector,
     {Cause::straggler, "was slowed by a throttled GPU",
      "Look at that GPU's cooling and power supply. nvidia-smi -q -d PERFORMANCE has the "
      "reasons."}},
    {kSharingDetector,
     {Cause::straggler, "had to share its GPU", "Find the other process with nvidia-smi."}},
    {kSchedulerDetector,
     {Cause::preemption, "was ended by Slurm",
      "sacct tells when, and who cancelled it. To outlast a time limit or a preemption, save a "
      "checkpoint on SIGTERM and requeue the job."}},
});

/// For findings that are of no one rank.
constexpr auto kWordingsOfAll = std::to_array<Wording>({
    {Cause::hang, "all stopped making progress",
     "Read their stacks, in the run's folder under stacks/."},
    {Cause::undetermined, "all wait for each other",
     "Read their stacks, in the run's folder under stacks/. If all are in the same collective, "
     "look at the network and at ranks on other nodes."},
    {Cause::silent_corruption, "came to have different weights",
     "Go back to a checkpoint from before that step. With three replicas the wrong one can be "
     "named."},
});

const Wording& wording_of(const Finding& finding) {
  const auto* of_all = std::ranges::find(kWordingsOfAll, finding.cause, &Wording::cause);
  if (!finding.rank && !finding.detector.empty() && of_all != kWordingsOfAll.end()) return *of_all;
  for (const auto& [detector, wording] : kWordingsByDetector) {
    if (finding.detector == detector) return wording;
  }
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
