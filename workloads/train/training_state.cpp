#include "workloads/train/training_state.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cstring>

#include "core/error.h"

namespace stressrig::workload {
namespace {

using Moments = torch::optim::AdamParamState;

/// The weights and Adam's moments, in a fixed order. Creates any moments that Adam has not created
/// yet.
std::vector<at::Tensor> tensors_of(torch::optim::Adam& optimizer, int64_t step) {
  std::vector<at::Tensor> tensors;
  for (const at::Tensor& parameter : optimizer.param_groups().front().params()) {
    auto& slot = optimizer.state()[parameter.unsafeGetTensorImpl()];
    if (!slot) {
      auto fresh = std::make_unique<Moments>();
      fresh->step(step)
          .exp_avg(at::zeros_like(parameter.detach()))
          .exp_avg_sq(at::zeros_like(parameter.detach()));
      slot = std::move(fresh);
    }
    const auto& moments = dynamic_cast<const Moments&>(*slot);
    tensors.insert(tensors.end(), {parameter.detach(), moments.exp_avg(), moments.exp_avg_sq()});
  }
  return tensors;
}

}  // namespace

std::string pack_state(Position position, torch::optim::Adam& optimizer) {
  std::string state(reinterpret_cast<const char*>(&position), sizeof position);
  std::vector<at::Tensor> tensors = tensors_of(optimizer, position.step);
  tensors.insert(tensors.begin(), at::detail::getDefaultCPUGenerator().get_state());
  for (const at::Tensor& tensor : tensors) {
    const at::Tensor values = tensor.cpu().contiguous();
    state.append(static_cast<const char*>(values.const_data_ptr()), values.nbytes());
  }
  return state;
}

Position unpack_state(std::string_view state, torch::optim::Adam& optimizer) {
  const auto take = [&](void* into, size_t size) {
    if (state.size() < size) throw Error("the checkpoint is of a smaller model");
    std::memcpy(into, state.data(), size);
    state.remove_prefix(size);
  };
  Position position;
  take(&position, sizeof position);
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const at::Tensor random = generator.get_state();
  take(random.mutable_data_ptr(), random.nbytes());
  generator.set_state(random);
  for (const at::Tensor& tensor : tensors_of(optimizer, position.step)) {
    const at::Tensor values = at::empty(tensor.sizes(), tensor.options().device(at::kCPU));
    take(values.mutable_data_ptr(), values.nbytes());
    tensor.copy_(values);
  }
  if (!state.empty()) throw Error("the checkpoint is of a larger model");
  return position;
}

}  // namespace stressrig::workload
