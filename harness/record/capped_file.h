#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/fd.h"
#include "core/files.h"
#include "core/units.h"

namespace stressrig {

/// An append-only file of lines. When it exceeds its cap, it is atomically replaced by its first
/// and last quarters, with a line between them that marks the gap.
///
/// The file is open only during a write, for two reasons. A job may have more ranks than a process
/// has file descriptors, and NFS makes writes visible to other nodes on close.
class CappedFile {
 public:
  /// Returns the marker line, including its newline, for a gap of the given number of bytes.
  using Mark = std::function<std::string(int64_t)>;

  CappedFile(fs::path path, std::optional<Bytes> cap, Mark mark);

  /// Buffered until `flush`.
  void append(std::string_view lines) { buffer_ += lines; }
  /// Throws on an I/O error.
  void flush();

 private:
  void cut_out_the_middle(const Fd& file, int64_t keep);

  fs::path path_;
  std::optional<Bytes> cap_;
  Mark mark_;

  std::string buffer_;
  int64_t size_ = 0;
  int64_t written_ = 0;
  /// The size of the part before the gap, once there is a gap.
  std::optional<int64_t> head_size_;
};

}  // namespace stressrig
