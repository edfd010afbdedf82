#include "workloads/data/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace stressrig::workload {
namespace {

struct MessageHeader {
  int64_t kind;
  int64_t number;
  uint64_t body_size;
};

}  // namespace

std::pair<Channel, Channel> Channel::connect(std::string first_peer, std::string second_peer) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot connect to the {}", first_peer);
  }
  return {Channel(Fd(ends[0]), std::move(first_peer)),
          Channel(Fd(ends[1]), std::move(second_peer))};
}

bool Channel::hung_up() const {
  pollfd state{.fd = fd(), .events = POLLRDHUP};
  return poll(&state, 1, 0) > 0;
}

void Channel::send(MessageKind kind, int64_t number, std::string_view body) const {
  const MessageHeader header{static_cast<int64_t>(kind), number, body.size()};
  send_bytes(&header, sizeof header);
  send_bytes(body.data(), body.size());
}

Channel::Message Channel::receive(std::string& body) const {
  MessageHeader header{};
  receive_bytes(&header, sizeof header);
  body.resize(header.body_size);
  receive_bytes(body.data(), body.size());
  return {static_cast<MessageKind>(header.kind), header.number};
}

void Channel::send_bytes(const void* data, size_t size) const {
  for (size_t sent = 0; sent < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::send(fd(), static_cast<const char*>(data) + sent, size - sent, MSG_NOSIGNAL));
    if (count < 0) throw ChannelClosed("cannot send to the {}: {}", peer_, std::strerror(errno));
    sent += static_cast<size_t>(count);
  }
}

void Channel::receive_bytes(void* data, size_t size) const {
  for (size_t got = 0; got < size;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(recv(fd(), static_cast<char*>(data) + got, size - got, 0));
    // A unix socket gives ECONNRESET instead of EOF if its peer died with unread data.
    if (count == 0 || (count < 0 && errno == ECONNRESET)) {
      throw ChannelClosed("unexpected EOF on the connection to the {}", peer_);
    }
    if (count < 0) throw_errno("cannot receive from the {}", peer_);
    got += static_cast<size_t>(count);
  }
}

}  // namespace stressrig::workload
