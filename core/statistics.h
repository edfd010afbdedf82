#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace stressrig {

/// For an even count, returns the upper of the two middle values. `values` must not be empty.
template <class T, class Order = std::ranges::less>
T median(std::vector<T> values, Order order = {}) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle, order);
  return *middle;
}

/// For an even count, returns the lower of the two middle values.
template <class T>
T lower_median(std::vector<T> values) {
  return median(std::move(values), std::ranges::greater());
}

}  // namespace stressrig
