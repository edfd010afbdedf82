#include "harness/commands/watch/memory_access.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "harness/observe/stacks.h"

namespace stressrig {
namespace {

constexpr int kAnswerTimeoutMs = 1000;

/// A message with room for one descriptor.
struct MemoryAnswer {
  struct {
    pid_t pid = 0;
    int error = 0;
  } body;
  iovec data{&body, sizeof body};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

}  // namespace

void MemoryAccess::serve() const {
  for (pid_t pid = 0; recv(parent_end(), &pid, sizeof pid, 0) == sizeof pid;) {
    const Fd memory = open_memory(pid);
    MemoryAnswer answer;
    answer.body = {pid, memory ? 0 : errno};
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

Fd MemoryAccess::open(pid_t pid) const {
  if (send(recorder_end(), &pid, sizeof pid, MSG_NOSIGNAL) < 0) return {};
  // Skip any late answer to an earlier request.
  for (pollfd ready{.fd = recorder_end(), .events = POLLIN};
       poll(&ready, 1, kAnswerTimeoutMs) > 0;) {
    MemoryAnswer answer;
    if (recvmsg(recorder_end(), &answer.message, MSG_CMSG_CLOEXEC) <= 0) break;
    int fd = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&answer.message)) {
      std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    }
    Fd memory(fd);
    errno = answer.body.error;
    if (answer.body.pid == pid) return memory;
  }
  errno = ETIMEDOUT;
  return {};
}

}  // namespace stressrig
