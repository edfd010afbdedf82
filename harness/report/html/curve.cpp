#include "harness/report/html/curve.h"

#include <cmath>
#include <ranges>
#include <utility>

namespace stressrig {
namespace {

constexpr size_t kMaxStretches = 256;
constexpr double kMaxValue = 1e15;
/// Small enough that the difference between any two y values is finite.
constexpr double kMaxMagnitude = 1e300;

}  // namespace

void Curve::put(Point point) {
  Stretch& stretch =
      stretches_
          .try_emplace(static_cast<int64_t>(std::floor(point.x / width_)), Stretch{point, point})
          .first->second;
  if (point.y < stretch.low.y) stretch.low = point;
  if (point.y >= stretch.high.y) stretch.high = point;
}

void Curve::add(Point point) {
  if (std::abs(point.x) < kMaxValue && std::abs(point.y) < kMaxMagnitude) put(point);
  while (stretches_.size() > kMaxStretches) {
    width_ *= 2;
    for (const auto& [place, stretch] : std::exchange(stretches_, {})) {
      put(stretch.low);
      put(stretch.high);
    }
  }
}

std::vector<Point> Curve::line() const {
  std::vector<Point> points;
  for (const auto& [place, stretch] : stretches_) {
    const bool rises = stretch.low.x <= stretch.high.x;
    points.push_back(rises ? stretch.low : stretch.high);
    if (stretch.low.x != stretch.high.x || stretch.low.y != stretch.high.y) {
      points.push_back(rises ? stretch.high : stretch.low);
    }
  }
  return points;
}

std::vector<Point> Curve::outline() const {
  std::vector<Point> points;
  points.reserve(stretches_.size() * 2);
  for (const auto& [place, stretch] : stretches_) points.push_back(stretch.high);
  for (const auto& [place, stretch] : std::views::reverse(stretches_)) {
    points.push_back(stretch.low);
  }
  return points;
}

}  // namespace stressrig
