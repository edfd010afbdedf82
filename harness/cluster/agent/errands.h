#pragma once

#include <poll.h>
#include <sys/types.h>

#include <list>
#include <vector>

#include "core/fd.h"
#include "harness/cluster/agent/station.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// The processes that this node runs for `validate`. It never waits for one, since a check that is
/// stuck in a driver may not even die of SIGKILL.
class Errands {
 public:
  Errands(const Station& station, Link& link) : station_(&station), link_(&link) {}
  Errands(const Errands&) = delete;
  Errands& operator=(const Errands&) = delete;
  ~Errands();

  bool any() const { return !running_.empty(); }
  void start(const Errand& errand);
  void cancel(int id);
  /// Reads their output, and answers for those that have ended or are out of time.
  void advance();
  void add_waits(std::vector<pollfd>& waits) const;

 private:
  struct Running {
    Errand errand;
    pid_t pid;
    Fd pipe;
    Duration began = monotonic_now();
    std::string output;
  };

  void finish(std::list<Running>::iterator running, std::optional<std::string> failure,
              bool cancelled = false);

  const Station* station_;
  Link* link_;
  std::list<Running> running_;
};

}  // namespace stressrig
