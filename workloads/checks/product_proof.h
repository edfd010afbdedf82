// Verifies matrix products in plain loops on the host, independently of the library that computed
// them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace stressrig::proof {

/// A row-major matrix.
template <class Number>
struct Matrix {
  std::span<const Number> values;
  size_t columns;

  size_t rows() const { return values.size() / columns; }
};

/// Freivalds' test in double precision: for a random vector v, `product` * v must equal `left` *
/// (`right` * v). Returns the first row that differs, or nullopt.
std::optional<size_t> row_at_odds(Matrix<float> left, Matrix<float> right, Matrix<double> product);

struct Tolerance {
  double absolute;
  double relative;
};

/// Describes the first element of `found` that differs from `sign` times the same element of
/// `wanted` by more than the tolerance. A NaN always differs.
std::optional<std::string> first_wrong(Matrix<float> found, Matrix<double> wanted, double sign,
                                       Tolerance tolerance);

}  // namespace stressrig::proof
