#pragma once

// The checkpoint phase. The open hooks start it, and the write hooks pass its gates.

namespace stressrig::probe {

void enter_checkpoint();
/// Whether the trainer is writing a checkpoint, and a fault is waiting to fire during a write.
bool checkpoint_gate_armed();
void pass_checkpoint_gates();

}  // namespace stressrig::probe
