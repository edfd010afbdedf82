#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/types.h>

#include <cstring>

#include "probe/page.h"

namespace stressrig::probe {

/// If `fd` is a connected unix stream socket, returns the pid of its peer, and otherwise 0. Both
/// the agent and the probe use it to distinguish a job's own connections from a driver's.
inline pid_t unix_stream_peer(int fd) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (getpeername(fd, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      address.ss_family != AF_UNIX) {
    return 0;
  }
  int type = 0;
  size = sizeof type;
  if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_STREAM) return 0;
  ucred peer{};
  size = sizeof peer;
  return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

inline Peers::Address address_in(const sockaddr_in6& endpoint) {
  Peers::Address address{};
  if (endpoint.sin6_family == AF_INET) {
    // sockaddr_in has its address at the offset of sockaddr_in6's flow label.
    address[10] = address[11] = 0xff;
    memcpy(&address[12], &endpoint.sin6_flowinfo, 4);
  } else {
    memcpy(address.data(), &endpoint.sin6_addr, address.size());
  }
  return address;
}

/// Resets `fd` if it is a TCP connection within this machine or to one of `peers`. Other
/// connections are left alone, because their remote end may not belong to the job.
inline bool reset_if_within_job(int fd, const Peers& peers) {
  sockaddr_in6 own{};
  sockaddr_in6 peer{};
  socklen_t own_size = sizeof own;
  socklen_t peer_size = sizeof peer;
  int protocol = 0;
  socklen_t size = sizeof protocol;
  if (getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) != 0 || protocol != IPPROTO_TCP ||
      getsockname(fd, reinterpret_cast<sockaddr*>(&own), &own_size) != 0 ||
      getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &peer_size) != 0) {
    return false;
  }
  const Peers::Address far_end = address_in(peer);
  const bool is_ipv4 = peer.sin6_family == AF_INET || IN6_IS_ADDR_V4MAPPED(&peer.sin6_addr);
  bool within = far_end == address_in(own) || (is_ipv4 && far_end[12] == IN_LOOPBACKNET);
  for (uint32_t i = 0; i < peers.count && i < peers.addresses.size(); ++i) {
    within = within || far_end == peers.addresses[i];
  }
  const sockaddr nowhere{.sa_family = AF_UNSPEC};
  return within && connect(fd, &nowhere, sizeof nowhere) == 0;
}

}  // namespace stressrig::probe
