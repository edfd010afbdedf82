#include <netinet/in.h>
#include <sys/socket.h>

#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

Next<int(int, const sockaddr*, socklen_t)> next_bind("bind");

__attribute__((constructor)) void look_up_all() {
  look_up(next_bind);
}

}  // namespace

// Programs try ports until one is free, so EADDRINUSE is not reported as an observation. The port
// is recorded only as evidence for the fault that occupied it.
STRESSRIG_EXPORT int bind(int fd, const sockaddr* address, socklen_t size) noexcept {
  const int result = next_bind.get()(fd, address, size);
  if (result != 0 && errno == EADDRINUSE && node != nullptr &&
      (address->sa_family == AF_INET || address->sa_family == AF_INET6)) {
    // The port is at the same place in both kinds of address.
    node->refused_port = ntohs(reinterpret_cast<const sockaddr_in*>(address)->sin_port);
  }
  return result;
}

}  // namespace stressrig::probe
