#pragma once

#include "probe/file_faults.h"

namespace stressrig::probe {

/// Adds the time of one call on a file to what the rank has spent reading. The coarse clock costs a
/// few nanoseconds. It ticks during few calls, and counts a whole tick then, so the sum is right.
class StorageClock {
 public:
  /// `fd` is what the call was on.
  void stop(int fd) const {
    const int64_t spent = now() - began_;
    if (spent > 0 && began_ != 0 && is_regular_file(fd)) [[unlikely]] {
      page->timing.reading_us += spent;
    }
  }

 private:
  static int64_t now() { return page != nullptr ? now_us(CLOCK_MONOTONIC_COARSE) : 0; }

  int64_t began_ = now();
};

}  // namespace stressrig::probe
