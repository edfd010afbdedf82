#include "harness/diagnose/detectors/catalogue.h"

#include <algorithm>

namespace stressrig {

DetectorKind growth_detector();
DetectorKind oom_detector();
DetectorKind signal_detector();
DetectorKind crash_detector();
DetectorKind loader_detector();
DetectorKind storage_detector();
DetectorKind shm_detector();
DetectorKind data_detector();
DetectorKind checkpoint_detector();
DetectorKind descriptors_detector();
DetectorKind allocation_detector();
DetectorKind rendezvous_detector();
DetectorKind early_exit_detector();
DetectorKind preemption_detector();
DetectorKind mismatch_detector();
DetectorKind numeric_detector();
DetectorKind divergence_detector();
DetectorKind straggler_detector();
DetectorKind contention_detector();
DetectorKind slow_storage_detector();
DetectorKind hang_detector();
DetectorKind stall_detector();
DetectorKind network_detector();
DetectorKind node_detector();
DetectorKind link_detector();
DetectorKind loss_detector();
DetectorKind slow_link_detector();
DetectorKind scheduler_detector();
DetectorKind gpu_memory_detector();
DetectorKind gpu_error_detector();
DetectorKind gpu_hardware_detector();
DetectorKind gpu_throttle_detector();
DetectorKind gpu_sharing_detector();

// One may rest on what those before it have found of the same observation.
const std::vector<DetectorKind>& detector_kinds() {
  static const std::vector<DetectorKind> kinds{
      growth_detector(),       oom_detector(),          signal_detector(),
      crash_detector(),        loader_detector(),       storage_detector(),
      shm_detector(),          data_detector(),         checkpoint_detector(),
      descriptors_detector(),  allocation_detector(),   rendezvous_detector(),
      early_exit_detector(),   preemption_detector(),   mismatch_detector(),
      numeric_detector(),      divergence_detector(),   straggler_detector(),
      contention_detector(),   slow_storage_detector(), hang_detector(),
      stall_detector(),        network_detector(),      node_detector(),
      link_detector(),         loss_detector(),         slow_link_detector(),
      scheduler_detector(),    gpu_memory_detector(),   gpu_error_detector(),
      gpu_hardware_detector(), gpu_throttle_detector(), gpu_sharing_detector(),
  };
  return kinds;
}

FindingKind finding_kind_of(std::string_view detector) {
  const auto found = std::ranges::find(detector_kinds(), detector, &DetectorKind::name);
  return found != detector_kinds().end() ? found->kind : FindingKind::ordinary;
}

}  // namespace stressrig
