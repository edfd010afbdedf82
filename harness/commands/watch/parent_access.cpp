#include "harness/commands/watch/parent_access.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "harness/observe/probe_channel.h"

namespace stressrig {
namespace {

constexpr int kAnswerTimeoutMs = 1000;

struct AccessRequest {
  pid_t pid = 0;
  /// 0 to open the memory.
  pid_t thread = 0;

  friend bool operator==(AccessRequest, AccessRequest) = default;
};

/// A message with room for one descriptor.
struct AccessAnswer {
  struct {
    AccessRequest request;
    int error = 0;
    probe::Text<256> text{};
  } body;
  iovec data{&body, sizeof body};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

/// Sets `errno`.
std::pair<Fd, std::string> ask(int parent, AccessRequest request) {
  if (send(parent, &request, sizeof request, MSG_NOSIGNAL) < 0) return {};
  // Skip any late answer to an earlier request.
  for (pollfd ready{.fd = parent, .events = POLLIN}; poll(&ready, 1, kAnswerTimeoutMs) > 0;) {
    AccessAnswer answer;
    if (recvmsg(parent, &answer.message, MSG_CMSG_CLOEXEC) <= 0) break;
    int fd = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&answer.message)) {
      std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    }
    Fd memory(fd);
    errno = answer.body.error;
    if (answer.body.request == request) return {std::move(memory), text_of(answer.body.text)};
  }
  errno = ETIMEDOUT;
  return {};
}

}  // namespace

void ParentAccess::serve() const {
  for (AccessRequest request; recv(parent_end(), &request, sizeof request, 0) == sizeof request;) {
    AccessAnswer answer;
    answer.body.request = request;
    const Fd memory = request.thread == 0 ? ProcessAccess::open_memory(request.pid) : Fd();
    answer.body.error = memory ? 0 : errno;
    if (request.thread != 0) {
      answer.body.text.assign(ProcessAccess::read_syscall(request.pid, request.thread).c_str());
    }
    if (const int fd = memory.get(); memory) {
      cmsghdr* rights = CMSG_FIRSTHDR(&answer.message);
      *rights = {
          .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
      std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    } else {
      answer.message.msg_controllen = 0;
    }
    sendmsg(parent_end(), &answer.message, MSG_NOSIGNAL);
  }
}

Fd ParentAccess::open_memory(pid_t pid) const {
  return ask(recorder_end(), {pid, 0}).first;
}

std::string ParentAccess::read_syscall(pid_t pid, pid_t thread) const {
  return ask(recorder_end(), {pid, thread}).second;
}

}  // namespace stressrig
