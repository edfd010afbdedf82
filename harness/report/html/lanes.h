#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/result.h"
#include "harness/report/html/document.h"

namespace stressrig {

/// A lane in time for each rank, with its faults, findings, deaths and restarts.
class Lanes {
 public:
  explicit Lanes(const RunResult& result);

  void observe(const Observation& observation);
  /// For the repetitions, which a result only counts.
  void observe(const FaultEntry& entry);
  void add_to(Element parent) const;

 private:
  enum class Kind : uint8_t { fault, finding, death, mitigation };
  struct Mark {
    Kind kind;
    Duration time;
    std::string label;
    /// What differs among ranks that did alike.
    std::string detail;
  };
  /// A trainer's life.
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
  /// Of ranks that did alike. The culprit's comes first, and then the smallest.
  std::vector<std::vector<int>> groups() const;
  Axis axis() const;

  const RunResult* result_;
  /// The one without a rank is the launcher's and the whole job's.
  std::map<std::optional<int>, Lane> lanes_;
  Duration end_{};
};

}  // namespace stressrig
