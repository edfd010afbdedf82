#pragma once

// The agent's end of the probe's pages. The job can write anything there, so nothing read from them
// is trusted.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/fd.h"
#include "core/host/owned_folder.h"
#include "harness/model/observation.h"
#include "harness/model/observe_options.h"
#include "probe/page.h"

namespace stressrig {

using ReportKind = probe::Report::Kind;

struct Unmap {
  size_t size;
  void operator()(void* address) const;
};

template <class T>
using Mapped = std::unique_ptr<T, Unmap>;

/// Whether the job is stressrig's to hold up and to end.
enum class MonitorMode : uint8_t { own, watched };

/// The folder that a job's probes find: the node's page, the ranks' pages and the doorbell.
class ProbeFolder {
 public:
  ProbeFolder(const fs::path& parent, MonitorMode mode);

  MonitorMode mode() const { return mode_; }
  int lock() const { return folder_.lock(); }
  int doorbell() const { return doorbell_.get(); }
  void silence_doorbell() const;
  probe::NodePage& node() const { return *node_; }
  /// Makes the page unless a probe has.
  Mapped<probe::Page> map_rank(int rank) const;

  fs::path stacks_file(int rank) const;
  bool offers_native_stacks() const { return native_stacks_; }
  // Call these before the job starts.
  /// A job that is stressrig's own offers them anyway.
  void ask_for_native_stacks();
  void ask_for(const ObserveOptions& observe_options) const;
  void ask_for_weights(const fs::path& folder) const;

  /// Adds to a job's variables what loads the probe. Its own LD_PRELOAD stays in force.
  void add_variables(std::map<std::string, std::string>& env) const;

 private:
  MonitorMode mode_;
  bool native_stacks_ = false;
  OwnedFolder folder_;
  Fd doorbell_;
  Mapped<probe::NodePage> node_;
};

/// A count from a page, held to where sums of such cannot overflow.
inline int64_t count_from_page(int64_t value) {
  return std::clamp<int64_t>(value, 0, int64_t{1} << 48);
}

class RingReader {
 public:
  explicit RingReader(probe::Ring& ring) : ring_(&ring) {}

  /// The reports that have arrived. With `last`, no writer is left to finish a half-written one.
  std::vector<probe::Report> take(bool last);
  /// How many were lost since the last call.
  int64_t take_dropped() { return count_from_page(ring_->dropped.exchange(0)); }

 private:
  probe::Ring* ring_;
  std::optional<Duration> stuck_since_;
};

template <size_t Capacity>
std::string text_of(const probe::Text<Capacity>& text) {
  return {text.data(), text.size()};
}

/// An enumerator from the page; the first one if it is out of range.
template <NamedEnum Enum>
Enum enum_from_page(int32_t value) {
  return value >= 0 && static_cast<size_t>(value) < names_of(Enum{}).size()
             ? static_cast<Enum>(value)
             : Enum{};
}

Progress progress_in(const probe::Page& page);

/// The observation that a note, an action, a failed call or a sample makes. Other reports make
/// none.
std::optional<Event> event_of(const probe::Report& report);

}  // namespace stressrig
