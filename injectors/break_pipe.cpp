#include "injectors/socket_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_break_pipe(const Injection& injection) {
  return std::make_unique<SocketFault>(injection, SocketFault::Which::within_rank);
}

}  // namespace

FaultKind break_pipe_kind() {
  return {
      .name = "break_pipe",
      .summary = "Shuts down the target's sockets to the other processes of its rank.",
      .causes = {Cause::ipc_broken},
      .momentary = true,
      .needs_loader_processes = true,
      .mechanism = socket_mechanism,
      .inject = inject_break_pipe,
  };
}

}  // namespace stressrig
