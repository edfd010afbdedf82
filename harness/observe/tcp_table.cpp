#include "harness/observe/tcp_table.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fd.h"
#include "harness/observe/addresses.h"

namespace stressrig {
namespace {

constexpr uint32_t kEstablishedOrOpening = (1 << 1) | (1 << 2);
/// The offset of tcpi_dsack_dups in tcp_info. The oldest headers that we build with lack the field.
constexpr size_t kDuplicatesOffset = 216;

/// Reads the T at `offset`. Fields that an older kernel omits read as zero.
template <class T>
T read_at(std::string_view bytes, size_t offset = 0) {
  T value{};
  if (offset < bytes.size()) {
    std::memcpy(&value, &bytes[offset], std::min(sizeof value, bytes.size() - offset));
  }
  return value;
}

std::string_view tcp_info_among(std::string_view attributes) {
  while (attributes.size() >= sizeof(rtattr)) {
    const auto head = read_at<rtattr>(attributes);
    if (head.rta_len < sizeof head) break;
    if (head.rta_type == INET_DIAG_INFO) {
      return attributes.substr(sizeof head, head.rta_len - sizeof head);
    }
    attributes.remove_prefix(std::min<size_t>(RTA_ALIGN(head.rta_len), attributes.size()));
  }
  return {};
}

TcpConnection connection_in(std::string_view message) {
  const auto socket = read_at<inet_diag_msg>(message);
  const std::string_view bytes =
      tcp_info_among(message.substr(std::min(sizeof socket, message.size())));
  const auto info = read_at<tcp_info>(bytes);
  return {.inode = socket.idiag_inode,
          .own = address_text(socket.idiag_family, socket.id.idiag_src),
          .peer = address_text(socket.idiag_family, socket.id.idiag_dst),
          .acknowledged_bytes = static_cast<int64_t>(info.tcpi_bytes_acked),
          .segments = info.tcpi_data_segs_out,
          .lost = int64_t{info.tcpi_total_retrans} - read_at<uint32_t>(bytes, kDuplicatesOffset),
          .round_trip = Duration{info.tcpi_rtt},
          .in_flight = info.tcpi_unacked > 0,
          .retrying = info.tcpi_retransmits > 0};
}

void add_connections(uint8_t family, std::vector<TcpConnection>& connections) {
  struct Request {
    nlmsghdr head;
    inet_diag_req_v2 body;
  };
  const Request request{{.nlmsg_len = sizeof(Request),
                         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                         .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
                        {.sdiag_family = family,
                         .sdiag_protocol = IPPROTO_TCP,
                         .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                         .idiag_states = kEstablishedOrOpening}};
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG));
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0) return;
  for (std::string reply; read_some(kernel.get(), reply) == ReadState::got_data; reply.clear()) {
    for (std::string_view rest = reply; rest.size() >= sizeof(nlmsghdr);) {
      const auto head = read_at<nlmsghdr>(rest);
      if (head.nlmsg_type != SOCK_DIAG_BY_FAMILY || head.nlmsg_len < sizeof head) return;
      connections.push_back(connection_in(rest.substr(sizeof head, head.nlmsg_len - sizeof head)));
      rest.remove_prefix(std::min<size_t>(NLMSG_ALIGN(head.nlmsg_len), rest.size()));
    }
  }
}

}  // namespace

std::vector<TcpConnection> tcp_connections() {
  std::vector<TcpConnection> connections;
  add_connections(AF_INET, connections);
  add_connections(AF_INET6, connections);
  return connections;
}

}  // namespace stressrig
