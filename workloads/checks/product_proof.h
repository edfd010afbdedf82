// Verifies matrix products in plain loops on the host, with no part of the library that made them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace stressrig::proof {

/// Row by row.
template <class Number>
struct Matrix {
  std::span<const Number> values;
  size_t columns;

  size_t rows() const { return values.size() / columns; }
};

/// Freivalds' test, in double precision: `product` times a random vector must be what `left` and
/// `right` make of that vector. Gives a row where it is not.
std::optional<size_t> row_at_odds(Matrix<float> left, Matrix<float> right, Matrix<double> product);

struct Tolerance {
  double absolute;
  double relative;
};

/// Says which element of `found` is first not `sign` times that of `wanted`. A NaN never is.
std::optional<std::string> first_wrong(Matrix<float> found, Matrix<double> wanted, double sign,
                                       Tolerance tolerance);

}  // namespace stressrig::proof
