#pragma once

#include "probe/file_faults.h"

namespace stressrig::probe {

/// Adds the duration of one file call to the rank's reading time. Reading the coarse clock costs a
/// few nanoseconds. Most calls measure zero and a few measure a whole tick, so the sum is right on
/// average.
class StorageClock {
 public:
  /// `fd` is the descriptor that the call used.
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
