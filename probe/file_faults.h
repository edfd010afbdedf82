#pragma once

// Faults on files. They act between the real call and the probe's report of it, so that an injected
// error and a natural one are reported by the same code.

#include <sys/types.h>

#include <array>
#include <climits>
#include <cstddef>

#include "probe/runtime.h"

namespace stressrig::probe {

using PathBuffer = std::array<char, PATH_MAX>;

/// The absolute path behind `fd` with links resolved, or "".
void path_of(int fd, PathBuffer& path);

/// The rest of `path` below the pattern's root, or null if it does not match.
const char* match(const PathPattern& pattern, const char* path);

bool is_regular_file(int fd);

inline bool file_faults_armed() {
  return page != nullptr && page->armed_files.load(std::memory_order_relaxed) != 0;
}

/// The error that opening `fd` for reading is to end in, or 0.
int open_fault(int fd);

/// The error that writing to `fd`, or making room in it, is to end in, or 0.
int write_fault(int fd);

/// What a fault has planned for one read.
struct ReadFault {
  enum class Kind : uint8_t { none, error, end_of_file, damage };

  Kind kind = Kind::none;
  int error = 0;
  FileRule* rule = nullptr;
  uint64_t rng = 0;
};

/// Decides before the read, so that one that fails consumes nothing.
ReadFault read_fault(int fd);

/// Damages what was read, and returns how much of it the caller is to get.
size_t damage(const ReadFault& fault, int fd, void* data, size_t size);

}  // namespace stressrig::probe
