#pragma once

namespace stressrig::probe {

/// If the page's CutRule asks for it, shuts the socket pairs that this process made.
void cut_connections_if_wanted();

}  // namespace stressrig::probe
