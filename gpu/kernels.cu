// All of stressrig's kernels. They compile, and have not run on a real GPU.

#undef NDEBUG
#include <cassert>

#include "gpu/patterns.h"

using namespace stressrig::gpu;

static __device__ Share share_of(uint64_t pairs) {
  return {pairs, (uint64_t{blockIdx.x} * blockDim.x) + threadIdx.x,
          uint64_t{gridDim.x} * blockDim.x};
}

static __device__ uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

extern "C" __global__ void fill(WordPair* buffer, uint64_t pairs, Pattern pattern) {
  fill_share(buffer, share_of(pairs), pattern);
}

extern "C" __global__ void verify(const WordPair* buffer, uint64_t pairs, Pattern pattern,
                                  Mismatches* all) {
  const Mismatches own = verify_share(buffer, share_of(pairs), pattern);
  if (own.words == 0) return;
  atomicAdd(&all->words, own.words);
  atomicMin(&all->first_word, own.first_word);
  atomicOr(&all->bits, own.bits);
}

// The kernel stops by itself after `length_ns`, even if the host process dies.
extern "C" __global__ void spin(uint64_t length_ns) {
  const uint64_t began = nanoseconds();
  while (nanoseconds() - began < length_ns) {
  }
}

extern "C" __global__ void stray_write(uint64_t address) {
  *reinterpret_cast<volatile int*>(address) = 1;
}

extern "C" __global__ void fail_assertion(uint64_t index) {
  assert(index > 0);
}
