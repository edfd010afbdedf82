#pragma once

// Faults that the trainer carries out on itself.

#include <cstdint>

namespace stressrig::probe {

/// Applies any armed hang, crash, GPU fault or slowdown. The trainer is entering `phase`.
void apply_in_process_faults(int phase);
/// Call it before the step is counted.
void apply_faults_at_step_end();

// These implement the calls of the same names in stressrig_probe.h.
int fault_due(int fault, uint64_t* rng, int* bit);
void fault_done(int fault, const char* evidence);

}  // namespace stressrig::probe
