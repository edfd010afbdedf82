#pragma once

// The part of a rank's page that lists its process groups and its latest c10d operations.

#include <array>
#include <atomic>
#include <cstdint>

#include "probe/page_text.h"

namespace stressrig::probe {

enum class OperationKind : uint8_t {
  broadcast,
  all_reduce,
  reduce,
  all_gather,
  gather,
  scatter,
  reduce_scatter,
  all_to_all,
  barrier,
  send,
  recv,
  /// init_process_group or new_group.
  join,
};

struct OperationLog {
  static constexpr size_t kGroups = 64;
  static constexpr size_t kLinks = 256;
  static constexpr size_t kEntries = 256;
  static constexpr int32_t kNoPeer = -1;

  /// One backend of a process group. When the table is full, the least recently used is replaced.
  struct Group {
    /// The address of the c10d::Backend.
    std::atomic<uint64_t> backend;
    /// Never reused, so that an entry of a replaced group is recognised. 0 if the slot is free.
    std::atomic<uint32_t> id;
    /// The rank within the group.
    int32_t own_rank;
    /// The number of collectives issued.
    std::atomic<int64_t> issued;
    /// The value of `written` at the last use.
    std::atomic<uint64_t> used_at;
    /// The backend only enqueues operations, as NCCL does, and does not report their completion.
    std::atomic<bool> enqueues;
    /// The same on all members. Empty until the group has been described.
    Text<64> name;
    Text<64> description;
    /// Global ranks, as in "0-3,8-24/8".
    Text<256> members;
  };

  /// The sends and receives with one peer. They are counted only where the backend enqueues.
  struct Link {
    /// The group's id above the peer's rank within the group. 0 if the slot is free.
    std::atomic<uint64_t> key;
    std::atomic<int64_t> sent;
    std::atomic<int64_t> received;
  };

  struct Entry {
    /// The address of the c10d::Work, until the operation has finished.
    std::atomic<uint64_t> work;
    /// The rank is known to be waiting for it, or it has failed.
    std::atomic<bool> pending;
    /// A thread other than those that train issued it.
    bool background;
    OperationKind kind;
    /// A c10::ScalarType.
    uint8_t type;
    uint32_t group;
    /// A rank within the group.
    int32_t peer;
    /// Negative where ranks may pass different sizes.
    int64_t elements;
  };

  /// Incremented at every change.
  std::atomic<uint64_t> version;
  std::atomic<uint32_t> last_group_id;
  /// The number of entries so far. Entry N is in slot N % kEntries until it is overwritten.
  std::atomic<uint64_t> written;
  std::array<Group, kGroups> groups;
  std::array<Link, kLinks> links;
  std::array<Entry, kEntries> entries;
};

}  // namespace stressrig::probe
