#pragma once

// Faults that the trainer carries out on itself.

#include <cstdint>

namespace stressrig::probe {

/// Hangs, crashes or dawdles, if that is wanted. `phase` is what the trainer is entering.
void do_deeds(int phase);
/// Call it before the step is counted.
void do_deeds_at_step_end();

// These serve the calls of the same names in stressrig_probe.h.
int fault_due(int fault, uint64_t* dice, int* bit);
void fault_done(int fault, const char* evidence);

}  // namespace stressrig::probe
