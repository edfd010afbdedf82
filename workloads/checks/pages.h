#pragma once

#include <sys/mman.h>

#include <span>

#include "core/error.h"
#include "core/units.h"
#include "gpu/patterns.h"

namespace stressrig {

/// An anonymous mapping, in huge pages if the kernel provides them. The pages start untouched, so
/// each is placed on the NUMA node of the CPU that first touches it.
class Pages {
 public:
  explicit Pages(Bytes size)
      : size_(static_cast<size_t>(size.count)),
        memory_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) throw_errno("cannot map {}", rounded_text(size));
    madvise(memory_, size_, MADV_HUGEPAGE);
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { munmap(memory_, size_); }

  std::span<gpu::WordPair> pairs() const {
    return {static_cast<gpu::WordPair*>(memory_), size_ / sizeof(gpu::WordPair)};
  }

 private:
  size_t size_;
  void* memory_;
};

}  // namespace stressrig
