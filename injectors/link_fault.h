#pragma once

#include "injectors/fault.h"

namespace stressrig {

/// Has the switch treat the packets of the target's node so, for as long as it lasts.
class LinkFault : public Fault {
 public:
  LinkFault(const Injection& injection, PacketAction packet_action);
  ~LinkFault() override { rule_->active = false; }
  Effect poll() override;

 private:
  LinkRule* rule_;
};

/// Adds to a kind what all faults on links have in common.
FaultKind on_links(FaultKind kind);

}  // namespace stressrig
