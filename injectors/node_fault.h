#pragma once

#include "injectors/link_fault.h"

namespace stressrig {

/// The loss of a whole node: SIGKILL or SIGSTOP to all of the job's processes there, and silence
/// from its monitor. A killed node is unplugged first where that is possible, so that no peer hears
/// its sockets close. Undoing a stop continues them.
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
