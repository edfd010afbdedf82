#pragma once

namespace stressrig::probe {

/// If `fd` is watch's stand-in for a terminal, gives this process the real one in its place.
void take_real_terminal(int fd);

}  // namespace stressrig::probe
