#include "workloads/train/data_parallel.h"

#include <torch/csrc/distributed/c10d/reducer.hpp>

#include "workloads/train/process_group.h"

namespace stressrig::workload {
namespace {

constexpr int64_t kBucketBytes = int64_t{1} << 20;

/// The last parameters come first, because their gradients are ready first. The buckets are never
/// rebuilt. Rebuilding would change the order of additions in a resumed run, and so the last bits
/// of the weights.
std::vector<std::vector<size_t>> fixed_buckets(const std::vector<at::Tensor>& parameters) {
  std::vector<std::vector<size_t>> buckets;
  size_t filled = kBucketBytes;
  for (size_t i = parameters.size(); i-- > 0;) {
    if (filled >= kBucketBytes) {
      buckets.emplace_back();
      filled = 0;
    }
    buckets.back().push_back(i);
    filled += parameters[i].nbytes();
  }
  return buckets;
}

/// Since torch 2.11, the constructor's last parameter is a list of bucket sizes. An empty list
/// means the default.
template <class... Args>
std::shared_ptr<c10d::Reducer> make_reducer(const Args&... args) {
  if constexpr (std::is_constructible_v<c10d::Reducer, Args...>) {
    return std::make_shared<c10d::Reducer>(args...);
  } else {
    return std::make_shared<c10d::Reducer>(args..., std::vector<int64_t>());
  }
}

}  // namespace

struct DataParallel::State {
  Group group;
  Backend backend;
  std::shared_ptr<c10d::Reducer> reducer;
};

DataParallel::DataParallel(const World& world, const Placement& placement,
                           const std::vector<at::Tensor>& parameters)
    : state_(std::make_unique<State>(State{Group(world, placement), placement.backend})) {
  state_->reducer = make_reducer(
      parameters, fixed_buckets(parameters), state_->group.c10d(),
      /*expect_sparse_gradients=*/std::vector<bool>(parameters.size(), false), kBucketBytes,
      /*find_unused_parameters=*/false, /*gradient_as_bucket_view=*/false,
      /*param_names=*/std::unordered_map<size_t, std::string>(), kBucketBytes,
      /*skip_all_reduce_unused_params=*/false, /*use_python_reducer=*/false);
}

DataParallel::~DataParallel() = default;

void DataParallel::before_forward() {
  state_->reducer->prepare_for_forward();
}

void DataParallel::before_backward() {
  state_->reducer->prepare_for_backward({});
}

int64_t DataParallel::lowest(int64_t own) {
  return state_->group.lowest(own);
}

bool DataParallel::abort_nccl() {
  if (state_->backend != Backend::nccl) return false;
  state_->group.c10d()->abort();
  return true;
}

void DataParallel::finish() {
  state_->group.finish();
}

}  // namespace stressrig::workload
