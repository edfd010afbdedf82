#include "probe/dumps.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>

#include "probe/runtime.h"

namespace stressrig::probe {

void await_dump_request() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  prctl(PR_SET_NAME, kDumpThreadName);
  page->writes_dumps = true;
  for (uint32_t wanted = 0; (wanted = page->dumps_wanted) == page->dumps_written;) {
    syscall(SYS_futex, &page->dumps_wanted, FUTEX_WAIT, wanted, nullptr, nullptr, 0);
  }
}

void write_dump(const char* json) {
  if (const int fd = open_own_file(kDumpPrefix, own_rank, O_WRONLY | O_CREAT | O_TRUNC); fd >= 0) {
    syscall(SYS_write, fd, json, strlen(json));
    syscall(SYS_close, fd);
  }
  page->dumps_written = page->dumps_wanted.load();
}

}  // namespace stressrig::probe
