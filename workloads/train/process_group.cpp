#include "workloads/train/process_group.h"

#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <cstdlib>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "workloads/train/gpu.h"
#include "workloads/train/loopback.h"

namespace stressrig::workload {
namespace {

using Store = c10::intrusive_ptr<c10d::Store>;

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
  } else if (const auto own = own_address_towards(world.master_address)) {
    // By default Gloo uses the host name's address, which is 127.0.1.1 on Debian and Ubuntu.
    options->devices.push_back(Gloo::createDeviceForHostname(*own));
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
  // setBackend passes the bound device to the backend. torch 2.16 creates its communicator only
  // then.
  if (nccl) {
    group->setBoundDeviceId(at::Device(at::kCUDA, static_cast<at::DeviceIndex>(placement.gpu)));
  }
  group->setBackend(placement.gpu >= 0 ? c10::kCUDA : c10::kCPU, type,
                    nccl ? make_nccl_backend(store, world) : make_gloo_backend(store, world));
  return group;
}

}  // namespace

Group::Group(const World& world, const Placement& placement)
    : world_(world),
      device_(placement.gpu < 0
                  ? at::Device(at::kCPU)
                  : at::Device(at::kCUDA, static_cast<at::DeviceIndex>(placement.gpu))),
      store_(connect_store(world)),
      group_(make_group(store_, world, placement)) {}

int64_t Group::lowest(int64_t own) const {
  std::vector<at::Tensor> number{at::full({1}, own, device_.dtype(at::kLong))};
  c10d::AllreduceOptions options;
  options.reduceOp = c10d::ReduceOp::MIN;
  group_->allreduce(number, options)->wait();
  return number.front().item<int64_t>();
}

void Group::finish() const {
  // A collective notices a peer that has died, which waiting on the store would not.
  std::vector<at::Tensor> token{at::zeros({1}, device_)};
  group_->allreduce(token)->wait();
  std::ignore = token.front().item();
  // Exiting resets connections, which can destroy data that a slower peer has not read yet. So
  // every rank waits until all have finished the collective. Rank 0 serves the store, so it also
  // waits until all ranks have finished that wait.
  const auto keys = [&](const std::string& stage) {
    std::vector<std::string> all(static_cast<size_t>(world_.size));
    for (size_t rank = 0; rank < all.size(); ++rank) all[rank] = stage + std::to_string(rank);
    return all;
  };
  const auto own = static_cast<size_t>(world_.rank);
  store_->set(keys("through/")[own], "1");
  store_->wait(keys("through/"));
  store_->set(keys("leaving/")[own], "1");
  if (own == 0) store_->wait(keys("leaving/"));
}

}  // namespace stressrig::workload
