#include "harness/commands/watch/feed.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "core/error.h"
#include "core/units.h"

namespace stressrig {
namespace {

constexpr size_t kMaxBacklog = size_t{1} << 20;
constexpr Duration kFlushTimeout = std::chrono::seconds(1);

struct Header {
  int64_t value;
  int32_t number;
  int32_t kind;
};

size_t cost_of(const FeedItem& item) {
  return sizeof item + item.bytes.size();
}

}  // namespace

Feed::Feed() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    throw_errno("cannot make a pair of sockets");
  }
  reader = Fd(ends[0]);
  writer = Fd(ends[1]);
}

void FeedWriter::send(FeedItem item) {
  backlog_bytes_ += cost_of(item);
  backlog_.push_back(std::move(item));
  for (; backlog_bytes_ > kMaxBacklog; backlog_.pop_front()) {
    backlog_bytes_ -= cost_of(backlog_.front());
    lost_ += std::ssize(backlog_.front().bytes);
  }
  flush();
}

bool FeedWriter::try_send(const FeedItem& item) {
  const Header header{item.value, item.number, static_cast<int32_t>(item.kind)};
  std::string message(reinterpret_cast<const char*>(&header), sizeof header);
  message += item.bytes;
  // Any error but EAGAIN means that the recorder is gone, so the item can be discarded.
  return ::send(fd_, message.data(), message.size(), MSG_NOSIGNAL) >= 0 || errno != EAGAIN;
}

void FeedWriter::flush() {
  if (lost_ > 0 && !try_send({.kind = FeedItem::Kind::lost, .value = lost_})) return;
  lost_ = 0;
  for (; !backlog_.empty() && try_send(backlog_.front()); backlog_.pop_front()) {
    backlog_bytes_ -= cost_of(backlog_.front());
  }
}

void FeedWriter::drain() {
  const Duration deadline = monotonic_now() + kFlushTimeout;
  for (flush(); !backlog_.empty() && monotonic_now() < deadline; flush()) {
    pollfd room{.fd = fd_, .events = POLLOUT};
    poll(&room, 1, 10);
  }
}

std::optional<FeedItem> receive(Fd& reader) {
  std::array<char, sizeof(Header) + Feed::kMaxBytes> message;
  const ssize_t size = reader ? recv(reader.get(), message.data(), message.size(), 0) : -1;
  if (size == 0) reader.close();
  if (size < static_cast<ssize_t>(sizeof(Header))) return std::nullopt;
  Header header{};
  std::memcpy(&header, message.data(), sizeof header);
  return FeedItem{static_cast<FeedItem::Kind>(header.kind), header.number, header.value,
                  std::string(message.data() + sizeof header, message.data() + size)};
}

}  // namespace stressrig
