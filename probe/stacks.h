#pragma once

namespace stressrig::probe {

/// Installs a handler on an unused signal, with which the agent requests this trainer's native
/// stack. Under `watch` it is a no-op unless the user has opted in.
void offer_native_stack();

/// Call it when the job sets its own action for `signal`, so that the agent stops sending it.
void withdraw_stack_signal(int signal);

}  // namespace stressrig::probe
