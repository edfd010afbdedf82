#include "workloads/checks/product_proof.h"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "core/rng.h"

namespace stressrig::proof {
namespace {

template <class Number>
std::vector<double> times(Matrix<Number> matrix, const std::vector<double>& vector) {
  std::vector<double> result(matrix.rows());
  for (size_t row = 0; row < result.size(); ++row) {
    const auto values = matrix.values.subspan(row * matrix.columns, matrix.columns);
    double sum = 0;
    for (size_t column = 0; column < values.size(); ++column) {
      sum += values[column] * vector[column];
    }
    result[row] = sum;
  }
  return result;
}

}  // namespace

std::optional<size_t> row_at_odds(Matrix<float> left, Matrix<float> right, Matrix<double> product) {
  // Far above the rounding of doubles, and far below that of floats.
  constexpr double kTolerance = 1e-6;
  // No weight is near 0, so no column's error can hide.
  std::vector<double> weights(product.columns);
  for (Rng rng(1); double& weight : weights) {
    weight = 1 + (static_cast<double>(rng.between(0, 1 << 20)) / (1 << 20));
  }
  const std::vector<double> wanted = times(left, times(right, weights));
  const std::vector<double> found = times(product, weights);
  for (size_t row = 0; row < wanted.size(); ++row) {
    if (!(std::abs(found[row] - wanted[row]) <= kTolerance)) return row;
  }
  return std::nullopt;
}

std::optional<std::string> first_wrong(Matrix<float> found, Matrix<double> wanted, double sign,
                                       Tolerance tolerance) {
  for (size_t i = 0; i < wanted.values.size(); ++i) {
    const double right = sign * wanted.values[i];
    if (!(std::abs(found.values[i] - right) <=
          tolerance.absolute + (tolerance.relative * std::abs(right)))) {
      return fmt::format("element ({}, {}) is {:.6g}, and should be {:.6g}", i / wanted.columns,
                         i % wanted.columns, found.values[i], right);
    }
  }
  return std::nullopt;
}

}  // namespace stressrig::proof
