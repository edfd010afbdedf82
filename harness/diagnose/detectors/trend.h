#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace stressrig {

/// A quantity against training steps.
struct Point {
  double step;
  double value;
};

/// A stretch of steady growth that reaches the latest point.
struct GrowthSpan {
  Point first;
  Point last;
  double per_step;

  double amount() const { return last.value - first.value; }
};

/// Looks for growth that does not level off, in bounded memory however long the run.
class Trend {
 public:
  /// Growth is steady if each of `parts` equal parts of a stretch grows at about the whole's rate.
  explicit Trend(size_t parts) : parts_(parts) {}

  /// Ignores the point and returns false unless its step is later than the last point's.
  bool add(Point point);

  /// The longest steady stretch up to now that has grown by at least `least`.
  std::optional<GrowthSpan> rise(double least) const;

 private:
  std::optional<GrowthSpan> rise_from(size_t first) const;

  size_t parts_;
  std::vector<Point> points_;
};

}  // namespace stressrig
