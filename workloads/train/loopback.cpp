#include "workloads/train/loopback.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <thread>

#include "core/error.h"
#include "core/units.h"

namespace stressrig::workload {
namespace {

using namespace std::chrono_literals;

sockaddr_in endpoint(const std::string& address, int port) {
  sockaddr_in result{.sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(port))};
  inet_pton(AF_INET, address.c_str(), &result.sin_addr);
  return result;
}

Fd tcp_socket() {
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd) throw_errno("cannot make a socket");
  return fd;
}

}  // namespace

bool is_loopback(const std::string& address) {
  return ntohl(endpoint(address, 0).sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

Listener listen_on_loopback(const std::string& address, int port) {
  Fd fd = tcp_socket();
  const int on = 1;
  setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in local = endpoint(address, port);
  auto* generic = reinterpret_cast<sockaddr*>(&local);
  socklen_t size = sizeof local;
  if (bind(fd.get(), generic, size) != 0 || listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), generic, &size) != 0) {
    throw_errno("cannot listen on {}:{}", address, port);
  }
  return {std::move(fd), ntohs(local.sin_port)};
}

void await_listener(const std::string& address, int port) {
  const sockaddr_in remote = endpoint(address, port);
  for (const Duration deadline = monotonic_now() + 10s; monotonic_now() < deadline;) {
    if (connect(tcp_socket().get(), reinterpret_cast<const sockaddr*>(&remote), sizeof remote) ==
        0) {
      return;
    }
    std::this_thread::sleep_for(2ms);
  }
}

}  // namespace stressrig::workload
