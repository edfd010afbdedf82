#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/result.h"
#include "harness/report/html/document.h"

namespace stressrig {

/// A timeline lane for each rank, with its faults, findings, deaths and restarts.
class Lanes {
 public:
  explicit Lanes(const RunResult& result);

  void observe(const Observation& observation);
  /// Marks the repetitions of a periodic fault. RunResult has only their count.
  void observe(const FaultEntry& entry);
  void add_to(Element parent) const;

 private:
  enum class Kind : uint8_t { fault, finding, death, mitigation };
  struct Mark {
    Kind kind;
    Duration time;
    std::string label;
    /// Text that may differ between the ranks of one group. Grouping uses only `label`.
    std::string detail;
  };
  /// The lifetime of a trainer, or of the launcher in the job's lane.
  struct Bar {
    Duration from;
    std::optional<Duration> to;
  };
  struct Lane {
    std::vector<Mark> marks;
    /// By attempt.
    std::map<int, Bar> bars;
  };

  void mark(std::optional<int> rank, Mark mark);
  void add_lane(Element parent, const std::string& name, std::optional<int> rank) const;
  /// Groups the ranks whose marks have the same labels. The culprit's group comes first, then the
  /// others from smallest to largest.
  std::vector<std::vector<int>> groups() const;
  Axis axis() const;

  const RunResult* result_;
  /// Keyed by rank. The nullopt lane is for the launcher and the job as a whole.
  std::map<std::optional<int>, Lane> lanes_;
  Duration end_{};
};

}  // namespace stressrig
