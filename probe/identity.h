#pragma once

// Which rank this process belongs to, and whether it is that rank's trainer.

namespace stressrig::probe {

/// Whether this process's progress is its rank's. The first of a rank's processes to ask becomes
/// the trainer, and stays so while it lives. One with no rank takes rank 0.
bool is_trainer();

/// Like is_trainer, but never makes it one.
bool has_become_trainer();

/// Makes this process the trainer of `rank`, whoever was before.
void claim_rank(int rank);

}  // namespace stressrig::probe
