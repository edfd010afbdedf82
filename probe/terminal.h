#pragma once

namespace stressrig::probe {

/// If `fd` is the pseudo-terminal of `watch`, replaces it with the real terminal.
void read_from_real_terminal(int fd);

}  // namespace stressrig::probe
