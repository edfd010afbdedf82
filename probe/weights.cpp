#include "probe/weights.h"

#include <fcntl.h>

#include <cstdio>

#include "probe/identity.h"
#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

using Path = std::array<char, PATH_MAX + 32>;

int draft = -1;
bool write_failed = false;

Path path_of(const char* suffix) {
  Path path;
  snprintf(path.data(), path.size(), "%s/%s%d%s", node->weights_folder.data(), kWeightsPrefix,
           own_rank.load(), suffix);
  return path;
}

bool append(const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const long count =
        syscall(SYS_write, draft, static_cast<const char*>(data) + done, size - done);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += static_cast<size_t>(count);
  }
  return true;
}

}  // namespace

bool weights_wanted() {
  return node != nullptr && node->weights_folder.size() > 0;
}

void add_weights(const void* values, int64_t count, int value_size) {
  const KeepErrno keep;
  if (!weights_wanted() || !is_trainer() || write_failed) return;
  if (draft < 0) {
    draft = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path_of(".new").data(),
                                     O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  }
  const TensorHead head{count, value_size};
  write_failed =
      draft < 0 || count < 0 || (value_size != sizeof(float) && value_size != sizeof(double)) ||
      !append(&head, sizeof head) || !append(values, static_cast<size_t>(count * value_size));
}

void finish_weights() {
  const KeepErrno keep;
  if (draft < 0 || !has_become_trainer()) return;
  if (syscall(SYS_close, draft) != 0 || write_failed ||
      rename(path_of(".new").data(), path_of("").data()) != 0) {
    report_error("cannot write the final weights");
    unlink(path_of("").data());
    unlink(path_of(".new").data());
  }
  draft = -1;
  write_failed = false;
}

}  // namespace stressrig::probe
