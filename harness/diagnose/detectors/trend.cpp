#include "harness/diagnose/detectors/trend.h"

#include <span>

namespace stressrig {
namespace {

constexpr size_t kMaxPoints = 128;

/// By least squares.
double slope_of(std::span<const Point> points) {
  const auto count = static_cast<double>(points.size());
  Point mean{0, 0};
  for (const Point& point : points) {
    mean = {mean.step + (point.step / count), mean.value + (point.value / count)};
  }
  double covariance = 0;
  double variance = 0;
  for (const Point& point : points) {
    covariance += (point.step - mean.step) * (point.value - mean.value);
    variance += (point.step - mean.step) * (point.step - mean.step);
  }
  return covariance / variance;
}

}  // namespace

bool Trend::add(Point point) {
  if (!points_.empty() && point.step <= points_.back().step) return false;
  if (points_.size() == kMaxPoints) {
    // Drop every second point of the older half, so that recent points keep their full resolution.
    for (size_t i = 1; i <= kMaxPoints / 4; ++i) {
      points_.erase(points_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  points_.push_back(point);
  return true;
}

std::optional<GrowthSpan> Trend::rise_from(size_t first) const {
  const std::span<const Point> stretch = std::span(points_).subspan(first);
  const double slope = slope_of(stretch);
  for (size_t part = 0; part < parts_; ++part) {
    const Point& from = stretch[part * (stretch.size() - 1) / parts_];
    const Point& to = stretch[(part + 1) * (stretch.size() - 1) / parts_];
    const double rate = (to.value - from.value) / (to.step - from.step);
    if (rate < slope * 0.6 || rate > slope * 1.6) return std::nullopt;
  }
  return slope > 0 ? std::optional(GrowthSpan{stretch.front(), stretch.back(), slope})
                   : std::nullopt;
}

std::optional<GrowthSpan> Trend::rise(double least) const {
  for (size_t first = 0; first + parts_ < points_.size();
       first += 1 + ((points_.size() - first) / 16)) {
    if (points_.back().value - points_[first].value < least) continue;
    if (const auto found = rise_from(first)) return found;
  }
  return std::nullopt;
}

}  // namespace stressrig
