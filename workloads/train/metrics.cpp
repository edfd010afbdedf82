#include "workloads/train/metrics.h"

#include <fcntl.h>

#include "core/error.h"

namespace stressrig::workload {

void append_metrics(const fs::path& path, int64_t epoch, double loss) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  if (!write_all(file.get(), fmt::format("{},{:.6f}\n", epoch, loss))) {
    throw_errno("cannot write {}", path.string());
  }
}

void rewind_metrics(const fs::path& path, int64_t epochs) {
  const auto text = try_read_file(path);
  if (!text) return;
  size_t kept = 0;
  for (; epochs > 0 && text->find('\n', kept) != std::string::npos; --epochs) {
    kept = text->find('\n', kept) + 1;
  }
  fs::resize_file(path, kept);
}

}  // namespace stressrig::workload
