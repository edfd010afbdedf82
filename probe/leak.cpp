#include "probe/leak.h"

#include <fcntl.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "probe/cuda.h"
#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

constexpr int64_t kPageBytes = 4096;

/// Counts a hit even if `taken` is 0, which means that the leak has exhausted its resource.
void count(LeakRule& rule, int64_t taken) {
  rule.total += taken;
  count_hit(rule.hits, INT64_MAX, "");
}

void touch(void* block, int64_t size) {
  auto* bytes = static_cast<volatile char*>(block);
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the unchecked leak is meant to crash here
  for (int64_t at = 0; at < size; at += kPageBytes) bytes[at] = 1;
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): leaking is the purpose

/// Imitates native code that allocates a buffer and scratch space without checking malloc's result.
/// The scratch space makes this allocation fail before the job's own smaller ones.
void leak_memory_unchecked(LeakRule& rule, int64_t size) {
  void* volatile scratch = malloc(static_cast<size_t>(rule.reserve));
  void* volatile block = malloc(static_cast<size_t>(size));
  rule.exhausted = block == nullptr;
  count(rule, block == nullptr ? 0 : size);
  touch(block, size);
  free(scratch);
}

/// If `size` is not available, allocates all that is left, so that the job's next allocation fails.
void leak_memory(LeakRule& rule, int64_t size) {
  for (int64_t piece = size; size > 0 && piece > 0; piece = std::min(piece, size)) {
    void* volatile block = malloc(static_cast<size_t>(piece));
    if (block == nullptr) {
      rule.exhausted = true;
      piece /= 2;
      continue;
    }
    count(rule, piece);
    touch(block, piece);
    size -= piece;
  }
}

// NOLINTEND(clang-analyzer-unix.Malloc)

/// Like leak_memory, but on the GPU.
void leak_gpu_memory(LeakRule& rule, int64_t size) {
  constexpr int64_t kMinChunkSize = int64_t{1} << 20;
  for (int64_t piece = size; piece > 0; piece = std::min(piece, size)) {
    const Allocation allocation = take_gpu_memory(piece);
    if (allocation == Allocation::no_gpu) return;
    const bool made = allocation == Allocation::made;
    count(rule, made ? piece : 0);
    if (made) {
      size -= piece;
    } else {
      rule.exhausted = true;
      piece = piece > kMinChunkSize ? piece / 2 : 0;
    }
  }
}

bool leak_descriptor() {
  return syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY | O_CLOEXEC) >= 0;
}

void* sleep_for_ever(void* /*unused*/) {
  for (;;) pause();
}

bool leak_thread() {
  // The thread starts with all signals blocked, so it never receives one that is meant for the job.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, sleep_for_ever, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

void leak_each(LeakRule& rule, int64_t wanted, bool (*leak_one)()) {
  int64_t taken = 0;
  while (taken < wanted && leak_one()) ++taken;
  rule.exhausted = taken < wanted;
  count(rule, taken);
}

void leak(LeakRule& rule) {
  const KeepErrno keep;
  const int64_t amount = std::min(rule.amount, rule.max_total - rule.total);
  if (amount <= 0) return;
  switch (rule.resource) {
    case LeakRule::Resource::memory:
      (rule.unchecked ? leak_memory_unchecked : leak_memory)(rule, amount);
      break;
    case LeakRule::Resource::gpu_memory: leak_gpu_memory(rule, amount); break;
    case LeakRule::Resource::descriptors: leak_each(rule, amount, leak_descriptor); break;
    case LeakRule::Resource::threads: leak_each(rule, amount, leak_thread); break;
  }
}

}  // namespace

void leak_after(LeakRule::Period period) {
  for (uint32_t armed = page->armed_leaks, i = 0; armed != 0 && i < kMaxFaults; armed >>= 1, ++i) {
    if ((armed & 1) != 0 && page->leaks[i].period == period) leak(page->leaks[i]);
  }
}

}  // namespace stressrig::probe
