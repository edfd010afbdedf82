// The C++ side of tests/jobs/enqueuing_backend.py. It has the class and method names of PyTorch's
// NCCL backend, so that the probe hooks it as it would hook that. The methods themselves do
// nothing.

#include <cstdlib>
#include <new>
#include <stdexcept>
#include <string_view>
#include <vector>

// NOLINTBEGIN: these are libtorch's names
namespace at {
struct Tensor {
  void* implementation;
};
}  // namespace at

namespace c10d {
struct AllreduceOptions {};
struct BroadcastOptions {};
struct WorkPointer {
  ~WorkPointer() {}
};

struct ProcessGroupNCCL {
  bool rejects = false;

  virtual WorkPointer allreduce(std::vector<at::Tensor>&, const AllreduceOptions&);
  virtual WorkPointer broadcast(std::vector<at::Tensor>&, const BroadcastOptions&);
  virtual WorkPointer send(std::vector<at::Tensor>&, int, int);
  virtual WorkPointer recv(std::vector<at::Tensor>&, int, int);
};

WorkPointer ProcessGroupNCCL::allreduce(std::vector<at::Tensor>&, const AllreduceOptions&) {
  return {};
}
WorkPointer ProcessGroupNCCL::broadcast(std::vector<at::Tensor>&, const BroadcastOptions&) {
  if (rejects) throw std::invalid_argument("invalid root rank");
  return {};
}
WorkPointer ProcessGroupNCCL::send(std::vector<at::Tensor>&, int, int) {
  return {};
}
WorkPointer ProcessGroupNCCL::recv(std::vector<at::Tensor>&, int, int) {
  return {};
}
}  // namespace c10d

extern "C" void construct_backend(void* backend, int rank,
                                  int size) __asm__("_ZN4c10d7BackendC2Eii");

extern "C" void* create_backend(int rank, int size) {
  void* memory = calloc(1, 4096);
  construct_backend(memory, rank, size);
  return new (memory) c10d::ProcessGroupNCCL;
}

extern "C" void issue(c10d::ProcessGroupNCCL* backend, const char* name, void* tensor, int peer) {
  std::vector<at::Tensor> tensors{{tensor}};
  const std::string_view kind = name;
  if (kind == "all_reduce") backend->allreduce(tensors, {});
  try {
    backend->rejects = peer >= 0;
    if (kind == "broadcast") backend->broadcast(tensors, {});
  } catch (const std::invalid_argument&) {
  }
  if (kind == "send") backend->send(tensors, peer, 0);
  if (kind == "recv") backend->recv(tensors, peer, 0);
}
// NOLINTEND
