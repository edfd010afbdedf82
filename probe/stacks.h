#pragma once

namespace stressrig::probe {

/// Lets the agent ask this trainer for its native stack, by a signal that nothing else uses. That
/// needs no right to trace the process.
void offer_stacks();

/// For Python, which chains its own dump to that signal. Gives the descriptor, or -1.
int stack_file(int* signal);

}  // namespace stressrig::probe
