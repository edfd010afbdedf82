#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "harness/diagnose/recovery_log.h"
#include "harness/report/html/chart.h"
#include "harness/report/html/curve.h"
#include "harness/report/html/document.h"

namespace stressrig {

/// Charts of memory with its forecast, step time and loss. All attempts share one step axis, one
/// after another.
class Plots {
 public:
  explicit Plots(const RunResult& result);

  void observe(const Observation& observation);
  void add_to(Element parent) const;

 private:
  enum Measure : uint8_t { kMemory, kAddressSpace, kMemoryInTime, kStepTime, kLoss, kMeasures };
  /// One rank in one attempt.
  struct RankSeries {
    std::array<Curve, kMeasures> curves;
    ResourceLimits resource_limits;
  };
  /// The attempt and the rank.
  using Key = std::pair<int, int>;

  /// The offset that maps a series' own step numbers to the shared axis.
  double shift_of(Key key) const;
  Chart chart_of(Measure measure, double unit) const;
  void add_ceiling(Chart& chart, Measure measure, double unit) const;
  void add_memory(Element parent) const;

  const RunResult* result_;
  RecoveryLog steps_;
  std::set<int> ranks_;
  /// The culprit, and the ranks that have a forecast.
  std::set<int> singled_out_;
  std::map<Key, RankSeries> series_;
};

}  // namespace stressrig
