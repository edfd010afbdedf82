#pragma once

#include "harness/commands/explain/explanation.h"
#include "harness/diagnose/dumps/dump_files.h"

namespace stressrig {

Explanation explain(const JobDumps& dumps, const Signatures& signatures);

/// Proof in the logs comes first, because it can say why a rank stopped. Otherwise the dumps do,
/// because they show who waits for whom.
Explanation combine(Explanation of_logs, Explanation of_dumps);

}  // namespace stressrig
