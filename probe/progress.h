#pragma once

// The checkpoint phase. The open hooks start it, and the write hooks pass its gates.

namespace stressrig::probe {

/// Whether the calling thread trains, or runs a backward pass or a collective's callback for the
/// thread that does. Before the first step every thread counts.
bool is_foreground_thread();

void enter_checkpoint();
/// Whether the trainer is writing a checkpoint, and a fault is waiting to fire during a write.
bool checkpoint_gate_armed();
void pass_checkpoint_gates();

}  // namespace stressrig::probe
