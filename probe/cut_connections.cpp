#include "probe/cut_connections.h"

#include <algorithm>

#include "probe/own_sockets.h"
#include "probe/runtime.h"

namespace stressrig::probe {

void cut_connections_if_wanted() {
  if (!page->cut.wanted.load(std::memory_order_relaxed) || !page->cut.wanted.exchange(false)) {
    return;
  }
  const KeepErrno keep;
  constexpr long kMaxDescriptors = 65536;
  const long end = std::min(sysconf(_SC_OPEN_MAX), kMaxDescriptors);
  const pid_t self = getpid();
  for (int fd = STDERR_FILENO + 1; fd < end; ++fd) {
    if (page->cut.tcp ? reset_if_within_job(fd, page->cut.peers)
                      : unix_stream_peer(fd) == self && shutdown(fd, SHUT_RDWR) == 0) {
      count_hit(page->cut.hits, INT64_MAX, "");
    }
  }
  page->cut.done = true;
  ring_doorbell();
}

}  // namespace stressrig::probe
