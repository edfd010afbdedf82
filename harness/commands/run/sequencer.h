#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/observation.h"

namespace stressrig {

/// Makes one stream of the nodes' observations, on the controller's clock.
///
/// Each is held for a moment, so that those which are still on their way can take their places
/// before it. It never waits longer: a node that is behind is late in the stream, with the right
/// times. A node's own order is always kept. All times here count from the launch.
class Sequencer {
 public:
  Sequencer(const std::vector<std::string>& names, Duration node_timeout);

  /// `shift` takes the node's times to the controller's. `clock` is what that rests on.
  void set_clock(int node, Duration shift, const ClockOffset& clock, Duration now);
  Duration shift(int node) const { return at(node).shift.value_or(Duration{}); }

  void add(int node, Observation observation, Duration now);

  /// The node has said that its next Tick may be late.
  void excuse(int node) { nodes_.at(static_cast<size_t>(node)).busy = true; }

  /// Those that are due, or `all`, numbered. A node that has fallen silent adds a NodeSilent.
  std::vector<Observation> take(Duration now, bool all = false);

  bool silent(int node) const { return at(node).silent; }

  /// The nodes have been told to stop, so their silence means nothing from now on.
  void expect_no_more() { stopped_ = true; }

  /// All nodes are about to speak again, in this attempt.
  void begin_attempt(int attempt, Duration now);

 private:
  struct Source {
    std::string name;
    std::optional<Duration> shift;
    /// As it was when it was last put in the stream.
    std::optional<Duration> told_shift;
    /// Of its latest observation: the place in the stream, and when it came.
    Duration place{};
    Duration heard_at{};
    bool busy = false;
    bool silent = false;
  };

  const Source& at(int node) const { return nodes_.at(static_cast<size_t>(node)); }
  void note(const Source& node, Event event, Duration now);
  void find_silence(Duration now);

  std::vector<Source> nodes_;
  Duration node_timeout_;
  std::multimap<Duration, Observation> held_;
  Duration latest_place_{};
  bool stopped_ = false;
  int attempt_ = 1;
  int64_t next_seq_ = 0;
};

}  // namespace stressrig
