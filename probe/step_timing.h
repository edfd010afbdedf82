#pragma once

// Measures where each step's time goes. Only the trainer records it.

#include <cstdint>

namespace stressrig::probe {

/// The next step starts now.
void start_step_clock();
/// Call it before the page's phase changes.
void time_phase(int next);
/// Publishes the step that has just been counted, and starts the next.
void finish_step_clock();
/// Excludes a wait at a gate from the step times, so that detectors do not see it.
void discount_hold(int64_t from_us, int64_t until_us);
/// The duration of the last step, excluding its waits for other ranks.
int64_t last_own_time_us();

/// These may be called from any thread, and before the process becomes a trainer.
void collective_began(int type);
void collective_ended();
/// A point-to-point wait for one other rank. It counts as the rank's own time, because pipeline
/// stages are never balanced.
void transfer_wait_began(int type);
void transfer_wait_ended();

void note_loss(double loss);
void note_gradient(int finite);
void note_digest(uint64_t digest);

}  // namespace stressrig::probe
