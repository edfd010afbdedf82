#pragma once

#include <sys/socket.h>
#include <sys/types.h>

namespace stressrig::probe {

/// If `fd` is a connected unix stream socket, the process that made or accepted it; otherwise 0.
/// The agent and the probe use it alike to tell a job's own connections from a driver's.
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

}  // namespace stressrig::probe
