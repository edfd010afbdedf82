#pragma once

#include "injectors/fault.h"

namespace stressrig {

/// Makes the switch apply a PacketAction to the target node's packets until the fault is undone.
class LinkFault : public Fault {
 public:
  LinkFault(const Injection& injection, PacketAction packet_action);
  ~LinkFault() override { rule_->active = false; }
  Effect poll() override;

 private:
  LinkRule* rule_;
};

/// Completes the FaultKind of a link fault with the settings that all link faults share.
FaultKind on_links(FaultKind kind);

}  // namespace stressrig
