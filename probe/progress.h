#pragma once

// The checkpoint phase, which the hooks on files begin and reach the middle of.

namespace stressrig::probe {

void enter_checkpoint();
/// Whether the trainer is in that phase, and a fault waits for it to be in the middle of a write.
bool checkpoint_gate_armed();
void pass_checkpoint_gates();

}  // namespace stressrig::probe
