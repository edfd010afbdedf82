#include "workloads/train/models.h"

#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/pooling.h>
#include <torch/nn/modules/transformerlayer.h>

#include "core/error.h"
#include "workloads/data/dataset.h"

namespace stressrig::workload {
namespace {

namespace nn = torch::nn;

nn::Sequential mlp(int64_t width) {
  // Braces, so that the layers draw their random weights in this order with every compiler.
  return nn::Sequential{nn::Linear(kFeatures, width), nn::ReLU(), nn::Linear(width, width),
                        nn::ReLU(), nn::Linear(width, kClasses)};
}

nn::Sequential cnn(int64_t width) {
  const int64_t channels = std::max<int64_t>(width / 16, 1);
  return nn::Sequential{nn::Unflatten(nn::UnflattenOptions(1, {1, kSide, kSide})),
                        nn::Conv2d(nn::Conv2dOptions(1, channels, 3).padding(1)),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Conv2d(nn::Conv2dOptions(channels, channels, 3).padding(1)),
                        nn::ReLU(),
                        nn::Flatten(),
                        nn::Linear(channels * kFeatures / 4, kClasses)};
}

/// One encoder layer over the rows of a picture.
class Transformer : public nn::Module {
 public:
  explicit Transformer(int64_t width)
      : size_(std::max<int64_t>(width / 4 / kHeads, 1) * kHeads),
        embed_(register_module("embed", nn::Linear(kSide, size_))),
        positions_(register_parameter("positions", torch::randn({kSide, 1, size_}) * 0.1)),
        encoder_(register_module(
            "encoder", nn::TransformerEncoderLayer(nn::TransformerEncoderLayerOptions(size_, kHeads)
                                                       .dim_feedforward(width)
                                                       .dropout(0)))),
        head_(register_module("head", nn::Linear(kSide * size_, kClasses))) {}

  torch::Tensor forward(const torch::Tensor& batch) {
    const torch::Tensor tokens = embed_(batch.view({-1, kSide, kSide}).transpose(0, 1));
    return head_(encoder_(tokens + positions_).transpose(0, 1).flatten(1));
  }

 private:
  static constexpr int64_t kHeads = 4;

  int64_t size_;
  nn::Linear embed_;
  torch::Tensor positions_;
  nn::TransformerEncoderLayer encoder_;
  nn::Linear head_;
};

}  // namespace

nn::Sequential make_model(const std::string& kind, int64_t width) {
  if (kind == "mlp") return mlp(width);
  if (kind == "cnn") return cnn(width);
  if (kind == "transformer") return nn::Sequential(std::make_shared<Transformer>(width));
  throw InputError("unknown model '{}'", kind);
}

}  // namespace stressrig::workload
