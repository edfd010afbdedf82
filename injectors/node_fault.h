#pragma once

#include "injectors/link_fault.h"

namespace stressrig {

/// Simulates the loss of a node. Sends SIGKILL or SIGSTOP to all of the job's processes on the
/// node, and mutes its monitor. A simulated node is cut off from the switch before it is killed, so
/// that no peer sees its sockets close. Undoing a SIGSTOP sends SIGCONT.
class NodeFault : public Fault {
 public:
  NodeFault(const Injection& injection, Signal signal);
  ~NodeFault() override;
  Effect poll() override;

 private:
  NodeControl* machine_;
  bool kills_;
  std::vector<Process> victims_;
  std::optional<LinkFault> unplugged_;
  bool done_ = false;
};

}  // namespace stressrig
