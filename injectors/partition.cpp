#include "injectors/link_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_partition(const Injection& injection) {
  return std::make_unique<LinkFault>(injection, PacketAction{.loss = 1});
}

}  // namespace

FaultKind partition_kind() {
  return on_links({
      .name = "partition",
      .summary = "Drops every packet between the target node and the others until it is undone.",
      .stops_steps = true,
      .inject = inject_partition,
  });
}

}  // namespace stressrig
