#pragma once

namespace stressrig::probe {

/// If `fd` is watch's stand-in for a terminal, puts the real one in its place.
void read_from_real_terminal(int fd);

}  // namespace stressrig::probe
