#include "harness/detect/catalogue.h"

namespace stressrig {

DetectorKind growth_detector();
DetectorKind oom_detector();
DetectorKind signal_detector();
DetectorKind crash_detector();
DetectorKind loader_detector();
DetectorKind storage_detector();
DetectorKind data_detector();
DetectorKind descriptors_detector();
DetectorKind allocation_detector();
DetectorKind early_exit_detector();

const std::vector<DetectorKind>& detector_kinds() {
  static const std::vector<DetectorKind> kinds{
      growth_detector(),     oom_detector(),        signal_detector(), crash_detector(),
      loader_detector(),     storage_detector(),    data_detector(),   descriptors_detector(),
      allocation_detector(), early_exit_detector(),
  };
  return kinds;
}

}  // namespace stressrig
