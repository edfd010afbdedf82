// Access to GPUs through the CUDA driver, which is loaded on first use. Failures throw Error with
// the driver's name for the error. This code has run only against the stand-in driver.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/units.h"
#include "gpu/cuda_api.h"
#include "gpu/patterns.h"

namespace stressrig::gpu {

/// The UUIDs of the GPUs visible to this process, in CUDA's order. Creates no context.
std::vector<std::string> visible_uuids();

/// The newest CUDA that the driver supports, as "13.0".
std::optional<std::string> cuda_version();

/// Why stressrig's kernels cannot run on any GPU here, or nullopt if they can. Call it in a
/// throwaway process, because a child forked after CUDA is initialised cannot use CUDA.
std::optional<std::string> no_kernels();

/// The primary context of one GPU. Methods that need the context make it current.
class Device {
 public:
  /// `index` counts the visible GPUs.
  explicit Device(int index);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  std::string name() const;
  Bytes free_memory() const;
  void enter() const;
  /// Waits for all queued work, and throws if any of it failed.
  void synchronise() const;
  /// Queues a kernel that keeps all multiprocessors busy for `length`.
  void spin(Duration length) const;
  /// Enables peer access from this GPU to `other`'s memory. False if that is not supported.
  bool connect_to(const Device& other) const;

 private:
  friend class Buffer;

  cuda::Handle module() const;

  int device_ = 0;
  cuda::Handle context_ = nullptr;
  mutable cuda::Handle module_ = nullptr;
};

/// Host memory that a GPU can copy at full speed.
class PinnedBuffer {
 public:
  PinnedBuffer(const Device& device, Bytes size);
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;
  ~PinnedBuffer();

  std::span<WordPair> pairs() const { return pairs_; }

 private:
  std::span<WordPair> pairs_;
};

/// Memory on a GPU.
class Buffer {
 public:
  /// If `size` cannot be allocated, retries with slightly smaller sizes, down to `least`.
  Buffer(const Device& device, Bytes size, Bytes least);
  Buffer(const Device& device, Bytes size) : Buffer(device, size, size) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  Bytes size() const { return size_; }
  /// Asynchronous: it only queues the kernel.
  void fill(Pattern pattern) const;
  Mismatches verify(Pattern pattern) const;
  // `first` is an offset in WordPairs.
  void write(std::span<const WordPair> from, uint64_t first = 0) const;
  void read(std::span<WordPair> into, uint64_t first = 0) const;
  /// Asynchronous: it only queues the copy. `other` must be as large, and may be on another GPU.
  void copy_to(const Buffer& other) const;

 private:
  uint64_t pairs() const { return static_cast<uint64_t>(size_.count) / sizeof(WordPair); }
  cuda::Grid grid() const;

  const Device* device_;
  Bytes size_;
  /// The allocation holds `size_` bytes of data, followed by the Mismatches that verify() fills in.
  cuda::Address address_ = 0;
};

}  // namespace stressrig::gpu
