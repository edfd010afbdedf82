#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "harness/diagnose/dumps/dump.h"
#include "harness/model/operations.h"

namespace stressrig {

/// Joins the dumps of a job's ranks. It keeps only each rank's pending and latest operations, so
/// its memory does not grow with the length of the recorder's buffer.
class DumpMerger {
 public:
  /// Call it once for each rank. Throws InputError if the dump's groups are damaged.
  void add(int rank, const Dump& dump);

  /// The job has this rank, but its dump cannot be used.
  void add_unusable(int rank) { last_rank_ = std::max(last_rank_, rank); }

  JobOperations finish();

 private:
  struct RankDetails {
    std::map<int64_t, int64_t> last_finished;
    /// From the rank's entries.
    std::map<std::string, int64_t> group_ids;
    /// Its last operation, if that may have timed out although the dump calls it finished.
    std::optional<Operation> maybe_timed_out;
  };

  void add_groups(const Dump& dump);
  std::optional<Operation> operation_of(const DumpEntry& entry, int rank) const;
  void infer_members();
  void restore_timed_out_operations();
  void infer_finished_operations();
  void infer_finished(int member, const OperationChannel& channel, const Operation& awaited,
                      int64_t group_id);

  int last_rank_ = -1;
  JobOperations job_;
  std::map<int, RankDetails> details_;
};

}  // namespace stressrig
