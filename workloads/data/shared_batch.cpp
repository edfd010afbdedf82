#include "workloads/data/shared_batch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/error.h"
#include "core/files.h"
#include "workloads/data/channel.h"

namespace stressrig::workload {

void SharedBatches::put(std::string& batch) {
  if (held_.size() == 3) held_.pop_front();
  Fd file(open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), batch)) throw_errno("cannot put a batch in /dev/shm");
  batch = fmt::format("/proc/{}/fd/{}", getpid(), file.get());
  held_.push_back(std::move(file));
}

void SharedBatches::take(std::string& ticket) {
  auto batch = try_read_file(ticket);
  if (!batch) throw LoaderLost("a loader worker exited unexpectedly, and its batch with it");
  ticket = std::move(*batch);
}

}  // namespace stressrig::workload
