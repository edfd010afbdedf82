#include "harness/observe/link_meter.h"

#include <algorithm>

#include "core/error.h"
#include "core/files.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// A dead link must be detected before the ranks that wait on it look hung.
constexpr Duration kMeasureLinksEvery = 500ms;
/// In an all-to-all every node is a peer, so only the worst links are reported.
constexpr size_t kMaxPeers = 8;

}  // namespace

void LinkMeter::find_sockets(const std::list<JobProcess>& members) {
  constexpr std::string_view kPrefix = "socket:[";
  inodes_.clear();
  for (const JobProcess& member : members) {
    if (member.role != Role::trainer || member.end) continue;
    for (const fs::path& descriptor : list_folder(fmt::format("/proc/{}/fd", member.pid))) {
      std::error_code ignored;
      const std::string target = fs::read_symlink(descriptor, ignored);
      if (target.starts_with(kPrefix)) {
        inodes_.insert(std::strtoull(&target[kPrefix.size()], nullptr, 10));
      }
    }
  }
}

void LinkMeter::count(const std::vector<TcpConnection>& connections, Duration age) {
  for (auto& [peer, link] : links_) {
    link.stuck = {};
    link.in_flight = false;
  }
  std::map<uint64_t, Followed> still_open;
  std::map<std::string, int64_t> busiest;
  for (const TcpConnection& now : connections) {
    if (!inodes_.contains(now.inode) || now.peer == now.own || now.peer.starts_with("127.")) {
      continue;
    }
    Followed& followed = still_open[now.inode] =
        followed_.try_emplace(now.inode, Followed{now, age}).first->second;
    const int64_t bytes = now.acknowledged_bytes - followed.counted.acknowledged_bytes;
    if (bytes > 0 || !now.retrying) followed.sound_at = age;
    if (bytes == 0 && !now.in_flight) continue;

    LinkUse& link = links_[now.peer];
    link.in_flight = link.in_flight || now.in_flight;
    link.stuck = std::max(link.stuck, age - followed.sound_at);
    // Retransmissions to a peer that never answers do not measure packet loss.
    if (bytes == 0) continue;
    link.bytes.count += bytes;
    link.segments += static_cast<uint32_t>(now.segments - followed.counted.segments);
    link.lost += now.lost - followed.counted.lost;
    if (bytes > busiest[now.peer]) {
      busiest[now.peer] = bytes;
      link.round_trip = now.round_trip;
    }
    followed.counted = now;
  }
  followed_ = std::move(still_open);
}

std::vector<LinkUse> LinkMeter::measure(const std::list<JobProcess>& members, Duration age) {
  if (age < looked_at_ + kMeasureLinksEvery) return {};
  looked_at_ = age;
  if (age >= next_search_) {
    next_search_ = age + std::min<Duration>(age / 20, 30s);
    find_sockets(members);
  }
  count(inodes_.empty() ? std::vector<TcpConnection>() : tcp_connections(), age);

  // Report less often as the job ages, so that the journal grows slowly. Report a stuck link
  // immediately.
  const bool is_due =
      age - reported_at_ >= std::min<Duration>(age / 50, 5s) ||
      std::ranges::any_of(links_, [](const auto& each) { return each.second.stuck > Duration{}; });
  if (!is_due) return {};
  std::vector<LinkUse> reports;
  for (auto& [peer, link] : std::exchange(links_, {})) {
    link.peer = peer;
    link.interval = age - reported_at_;
    reports.push_back(std::move(link));
  }
  reported_at_ = age;
  std::ranges::sort(reports, std::greater(), [](const LinkUse& link) {
    return std::tuple(link.stuck, link.lost, link.round_trip);
  });
  reports.resize(std::min(reports.size(), kMaxPeers));
  return reports;
}

}  // namespace stressrig
