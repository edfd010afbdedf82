#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stressrig {

/// The collectives of one process group, or a rank's sends and receives with one peer in it.
struct OperationChannel {
  std::string group;
  /// A global rank.
  std::optional<int> peer;

  friend auto operator<=>(const OperationChannel&, const OperationChannel&) = default;
};

/// One collective, send or receive, as one rank issued it.
struct Operation {
  OperationChannel channel;
  /// The members of a group number its collectives alike. Sends and receives that were issued as
  /// one batch share a number.
  int64_t sequence = 0;
  /// "all_reduce", "send". Empty if only the sequence number is known.
  std::string name;
  /// "1024 Float". Empty where ranks may pass different sizes, as in all_to_all.
  std::string size;
  /// The device is known to have started it.
  bool started = false;
};

struct RankOperations {
  /// Issued and not finished, oldest first.
  std::vector<Operation> pending;
  /// The latest in each channel whose sequence numbers can be compared with the other ranks'.
  std::map<OperationChannel, Operation> last_issued;
  /// The oldest pending operation has never before followed the operation that it follows now.
  bool breaks_own_pattern = false;
};

struct GroupInfo {
  /// What the job calls it, such as TENSOR_MODEL_PARALLEL_GROUP.
  std::string description;
  /// Global ranks.
  std::vector<int> members;
};

/// The communication of a whole job at one moment. A member that is not in `ranks` has not
/// reported.
struct JobOperations {
  std::map<std::string, GroupInfo> groups;
  std::map<int, RankOperations> ranks;
};

}  // namespace stressrig
