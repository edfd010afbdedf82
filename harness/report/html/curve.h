#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace stressrig {

struct Point {
  double x = 0;
  double y = 0;
};

/// Downsamples any number of points in bounded memory. It keeps the lowest and the highest point of
/// each interval of x, so that one slow step among a million still shows.
class Curve {
 public:
  /// Ignores points that are not finite or are too large to plot.
  void add(Point point);

  bool empty() const { return stretches_.empty(); }

  /// From left to right.
  std::vector<Point> line() const;

  /// A polygon that runs along the highest points and back along the lowest.
  std::vector<Point> outline() const;

 private:
  struct Stretch {
    Point low;
    Point high;
  };

  void put(Point point);

  double width_ = 1.0 / 1024;
  std::map<int64_t, Stretch> stretches_;
};

}  // namespace stressrig
