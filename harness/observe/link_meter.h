#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "harness/model/observation.h"
#include "harness/observe/process_table.h"
#include "harness/observe/tcp_table.h"

namespace stressrig {

/// Measures the trainers' TCP connections to other nodes. RDMA and NVLink traffic is not visible.
class LinkMeter {
 public:
  /// Returns the reports that are due. `age` is the time since the job's launch.
  std::vector<LinkUse> measure(const std::list<JobProcess>& members, Duration age);

 private:
  struct Followed {
    /// The connection's counters when the peer last acknowledged data.
    TcpConnection counted;
    /// When the connection was last seen making progress or not retransmitting.
    Duration sound_at{};
  };

  void find_sockets(const std::list<JobProcess>& members);
  void count(const std::vector<TcpConnection>& connections, Duration age);

  std::set<uint64_t> inodes_;
  std::map<uint64_t, Followed> followed_;
  /// Totals since the last report, keyed by peer.
  std::map<std::string, LinkUse> links_;
  Duration looked_at_{};
  Duration reported_at_{};
  Duration next_search_{};
};

}  // namespace stressrig
