#pragma once

namespace stressrig::probe {

/// If the page's CutRule requests it, shuts down the socket pairs that this process created, or
/// resets its TCP connections within the job.
void cut_connections_if_wanted();

}  // namespace stressrig::probe
