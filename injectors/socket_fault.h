#pragma once

#include "injectors/fault.h"

namespace stressrig {

/// Cuts some of the target's connections. Uses pidfd_getfd if the host allows it, and the probe
/// otherwise.
class SocketFault : public Fault {
 public:
  enum class Which : uint8_t { within_rank, tcp };

  SocketFault(const Injection& injection, Which which);

  Effect poll() override;

 private:
  void cut_from_outside(const probe::Peers& peers);

  Target* target_;
  const Process* victim_;
  bool tcp_;
  bool through_probe_;
  int64_t cut_ = 0;
};

Mechanism socket_mechanism(const HostFeatures& host, Role role);

}  // namespace stressrig
