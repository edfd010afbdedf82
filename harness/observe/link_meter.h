#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "harness/model/observation.h"
#include "harness/observe/process_table.h"
#include "harness/observe/tcp_table.h"

namespace stressrig {

/// Measures the trainers' TCP connections to other nodes. RDMA and NVLink do not show here.
class LinkMeter {
 public:
  /// The reports that are due. `age` is the job's.
  std::vector<LinkUse> measure(const std::list<JobProcess>& members, Duration age);

 private:
  struct Followed {
    /// As it was when it last got an answer.
    TcpConnection counted;
    /// When it was last seen not to be retrying.
    Duration sound_at{};
  };

  void find_sockets(const std::list<JobProcess>& members);
  void count(const std::vector<TcpConnection>& connections, Duration age);

  std::set<uint64_t> inodes_;
  std::map<uint64_t, Followed> followed_;
  /// By peer, since the last reports.
  std::map<std::string, LinkUse> links_;
  Duration looked_at_{};
  Duration reported_at_{};
  Duration next_search_{};
};

}  // namespace stressrig
