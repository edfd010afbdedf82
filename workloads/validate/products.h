#pragma once

#include <ATen/core/Tensor.h>

#include <array>

#include "core/named_enum.h"

namespace stressrig::workload {

STRESSRIG_NAMED_ENUM(Precision, fp32, tf32, bf16)

/// Computes matrix products and verifies every one, at almost no cost.
///
/// Two products alternate. One is the negative of the other, so a result that was never written is
/// detected. The first result of each is compared element by element with a double-precision
/// product, which is itself verified on the host. Every later result must have exactly the same
/// checksum as the first.
class Products {
 public:
  /// The result is `side` by `side`, and each element is a sum of 2 * `side` terms. With `spoiled`,
  /// one element of every result is made wrong. Throws Error if either of the first two products is
  /// wrong.
  Products(at::Device device, Precision precision, int64_t side, bool spoiled = false);

  /// Computes `count` products and waits for them. `count` must be even. Throws Error if any
  /// product is wrong.
  void run(int count);

  double operations_each() const;
  const at::Tensor& left() const { return lefts_[0]; }
  const at::Tensor& right() const { return right_; }

 private:
  /// Returns the result's checksum, which a GPU may still be computing.
  at::Tensor multiply(size_t which);

  bool spoiled_;
  std::array<at::Tensor, 2> lefts_;
  at::Tensor right_;
  at::Tensor result_;
  std::array<int64_t, 2> checksums_{};
  int64_t made_ = 0;
};

}  // namespace stressrig::workload
