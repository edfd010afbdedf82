#pragma once

namespace stressrig::probe {

/// Lets the agent ask this trainer for its native stack, by a signal that nothing else uses. It
/// does nothing under `watch` unless the user has opted in.
void offer_native_stack();

/// The job has set its own action for `signal`, so the agent must not send that any more.
void withdraw_stack_signal(int signal);

}  // namespace stressrig::probe
