#include "workloads/train/data_parallel.h"

#include <ATen/ops/zeros.h>

#include <cstdlib>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#include <torch/csrc/distributed/c10d/reducer.hpp>

#include "workloads/train/gpu.h"
#include "workloads/train/loopback.h"

namespace stressrig::workload {
namespace {

using Store = c10::intrusive_ptr<c10d::Store>;

constexpr int64_t kBucketBytes = int64_t{1} << 20;

Store connect_store(const World& world) {
  c10d::TCPStoreOptions options;
  options.port = static_cast<uint16_t>(world.master_port);
  options.isServer = world.rank == 0 && !world.launcher_has_store;
  options.waitWorkers = false;
  if (is_loopback(world.master_address)) {
    if (options.isServer) {
      Listener listener = listen_on_loopback(world.master_address, world.master_port);
      options.port = listener.port;
      options.masterListenFd = listener.socket.release();
    } else {
      await_listener(world.master_address, world.master_port);
    }
  }
  return c10::make_intrusive<c10d::PrefixStore>(
      "stressrig/" + world.attempt,
      c10::make_intrusive<c10d::TCPStore>(world.master_address, options));
}

c10::intrusive_ptr<c10d::Backend> make_gloo_backend(const Store& store, const World& world) {
  using Gloo = c10d::ProcessGroupGloo;
  auto options = Gloo::Options::create();
  if (const char* names = std::getenv("GLOO_SOCKET_IFNAME"); names != nullptr && *names != 0) {
    options->devices.push_back(Gloo::createDeviceForInterface(split(names, ',').front()));
  } else if (is_loopback(world.master_address)) {
    options->devices.push_back(Gloo::createDeviceForHostname(world.master_address));
  } else {
    options->devices.push_back(Gloo::createDefaultDevice());
  }
  return c10::make_intrusive<Gloo>(store, world.rank, world.size, options);
}

c10::intrusive_ptr<c10d::ProcessGroup> make_group(const Store& store, const World& world,
                                                  const Placement& placement) {
  using Type = c10d::ProcessGroup::BackendType;
  const bool nccl = placement.backend == Backend::nccl;
  const Type type = nccl ? Type::NCCL : Type::GLOO;
  auto group = c10::make_intrusive<c10d::ProcessGroup>(store, world.rank, world.size);
  group->setDefaultBackend(type);
  // setBackend passes this on, and torch 2.16 makes its communicator only then.
  if (nccl) {
    group->setBoundDeviceId(at::Device(at::kCUDA, static_cast<at::DeviceIndex>(placement.gpu)));
  }
  group->setBackend(placement.gpu >= 0 ? c10::kCUDA : c10::kCPU, type,
                    nccl ? make_nccl_backend(store, world) : make_gloo_backend(store, world));
  return group;
}

/// Last parameters first, as their gradients come first. The buckets are never rebuilt: that would
/// change the order of additions, and with it the weights' last bits, in a resumed run.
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

/// From torch 2.11 the constructor ends in a list of bucket sizes, where empty means the default.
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
  World world;
  at::TensorOptions device;
  Store store;
  c10::intrusive_ptr<c10d::ProcessGroup> group;
  std::shared_ptr<c10d::Reducer> reducer;
};

DataParallel::DataParallel(const World& world, const Placement& placement,
                           const std::vector<at::Tensor>& parameters)
    : state_(std::make_unique<State>(
          State{world, parameters.front().options(), connect_store(world)})) {
  state_->group = make_group(state_->store, world, placement);
  state_->reducer = make_reducer(
      parameters, fixed_buckets(parameters), state_->group,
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
  std::vector<at::Tensor> number{at::full({1}, own, state_->device.dtype(at::kLong))};
  c10d::AllreduceOptions options;
  options.reduceOp = c10d::ReduceOp::MIN;
  state_->group->allreduce(number, options)->wait();
  return number.front().item<int64_t>();
}

void DataParallel::finish() {
  // A collective notices a peer that has died, which waiting on the store would not.
  std::vector<at::Tensor> token{at::zeros({1}, state_->device)};
  state_->group->allreduce(token)->wait();
  std::ignore = token.front().item();
  // Leaving resets connections, which can destroy data that a slower peer has yet to read. So wait
  // until all are through; and rank 0, which serves the store, until all have seen that.
  const auto keys = [&](const std::string& stage) {
    std::vector<std::string> all(static_cast<size_t>(state_->world.size));
    for (size_t rank = 0; rank < all.size(); ++rank) all[rank] = stage + std::to_string(rank);
    return all;
  };
  const auto own = static_cast<size_t>(state_->world.rank);
  state_->store->set(keys("through/")[own], "1");
  state_->store->wait(keys("through/"));
  state_->store->set(keys("leaving/")[own], "1");
  if (own == 0) state_->store->wait(keys("leaving/"));
}

}  // namespace stressrig::workload
