#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

/// Ranks are numbered below this.
inline constexpr int kMaxDumpRanks = 1 << 20;

/// One operation in a dump.
struct DumpEntry {
  std::string group;
  std::string group_description;
  /// The process's own number for the group. It differs between ranks.
  int64_t group_id = 0;
  int64_t sequence = 0;
  /// Without the backend and the ranks: "all_reduce", "send".
  std::string name;
  /// For a send or a receive: the peer's rank within the group.
  std::optional<int> peer_in_group;
  /// As in Operation.
  std::string size;
  bool started = false;
  bool finished = false;
  /// False on Gloo in torch 2.10, which also counts an operation that timed out as finished.
  bool finish_is_reliable = true;
};

struct DumpGroup {
  std::string description;
  /// As the dump prints them: "[0, 8]". Most dumps repeat a group, so this is parsed only once.
  std::string members;
};

/// What PyTorch's flight recorder wrote for one rank.
struct Dump {
  /// Oldest first.
  std::vector<DumpEntry> entries;
  /// By name.
  std::map<std::string, DumpGroup> groups;
  /// The sequence number of the last finished operation, by `group_id`.
  std::map<int64_t, int64_t> last_finished;
};

/// Whether the first bytes of a file may be those of a dump, as a pickle or as JSON.
bool looks_like_dump(std::string_view start);

/// Throws InputError if the bytes are not a whole dump.
Dump parse_dump(std::string_view bytes);

}  // namespace stressrig
