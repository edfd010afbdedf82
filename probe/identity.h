#pragma once

// Which rank this process belongs to, and whether it is that rank's trainer.

namespace stressrig::probe {

/// Whether this process is its rank's trainer, which reports the rank's progress. The first of a
/// rank's processes to call this becomes the trainer for its lifetime. A process without a rank
/// claims rank 0.
bool is_trainer();

/// Like is_trainer, but never claims the role.
bool has_become_trainer();

bool is_python();

/// Makes this process the trainer of `rank`, replacing any previous trainer.
void claim_rank(int rank);

}  // namespace stressrig::probe
