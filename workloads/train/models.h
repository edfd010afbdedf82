#pragma once

#include <torch/nn/modules/container/sequential.h>

#include <string>

namespace stressrig::workload {

/// A classifier from a batch of kFeatures values to kClasses scores: `mlp`, `cnn` or `transformer`.
torch::nn::Sequential make_model(const std::string& kind, int64_t width);

}  // namespace stressrig::workload
