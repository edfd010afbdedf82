#pragma once

// Accounts for where each step's time goes. All of this is for the trainer alone.

#include <cstdint>

namespace stressrig::probe {

/// The next step starts now.
void start_step_clock();
/// Call it before the page's phase changes.
void time_phase(int next);
/// Publishes the step that has just been counted, and starts the next.
void finish_step_clock();
/// The trainer has waited at a gate, which nobody is to see.
void discount_hold(int64_t from_us, int64_t until_us);
/// What the last step took without its waits for other ranks.
int64_t last_own_time_us();

/// These may come from any thread, and before the process is a trainer.
void collective_began(int type);
void collective_ended();
/// A wait for one other rank. It stays in the rank's own time: a pipeline's stages are never even.
void transfer_wait_began(int type);
void transfer_wait_ended();

void note_loss(double loss);
void note_gradient(int finite);
void note_digest(uint64_t digest);

}  // namespace stressrig::probe
