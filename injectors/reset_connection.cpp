#include "injectors/socket_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_reset_connection(const Injection& injection) {
  return std::make_unique<SocketFault>(injection, SocketFault::Which::tcp);
}

}  // namespace

FaultKind reset_connection_kind() {
  return {
      .name = "reset_connection",
      .summary = "Resets the trainer's TCP connections to the other ranks and the store.",
      .roles = {Role::trainer},
      .causes = {Cause::network},
      .blind_spot =
          [](const DetectionSetup&) {
            return std::optional(BlindSpot{"both ends of a connection get the same error"});
          },
      .has_no_culprit = true,
      .momentary = true,
      .mechanism = socket_mechanism,
      .inject = inject_reset_connection,
  };
}

}  // namespace stressrig
