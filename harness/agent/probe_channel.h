#pragma once

#include <optional>
#include <vector>

#include "core/files.h"
#include "core/observation.h"
#include "probe/page.h"

namespace stressrig {

/// The agent's end of one rank's page and doorbell. The job can write anything there, so nothing
/// read from it is trusted.
class ProbeChannel {
 public:
  explicit ProbeChannel(fs::path path);
  ProbeChannel(const ProbeChannel&) = delete;
  ProbeChannel& operator=(const ProbeChannel&) = delete;
  ~ProbeChannel();

  const fs::path& path() const { return path_; }
  probe::Page& page() { return *page_; }
  int doorbell() const { return doorbell_.get(); }

  Progress progress() const;

  /// The reports that have arrived. With `last`, no writer is left to finish a half-written one.
  std::vector<probe::Report> take_reports(bool last);

  /// How many were lost since the last call.
  int64_t take_dropped() { return page_->ring.dropped.exchange(0); }

 private:
  fs::path path_;
  probe::Page* page_ = nullptr;
  Fd doorbell_;
  std::optional<Duration> stuck_since_;
};

/// An enumerator from the page; the first one if it is out of range.
template <NamedEnum Enum>
Enum enum_from_page(int32_t value) {
  return value >= 0 && static_cast<size_t>(value) < names_of(Enum{}).size()
             ? static_cast<Enum>(value)
             : Enum{};
}

/// The observation that a note, a failed call or a sample makes. Other reports make none.
std::optional<Event> event_of(const probe::Report& report);

}  // namespace stressrig
