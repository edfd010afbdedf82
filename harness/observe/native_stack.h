#pragma once

#include <string>

#include "core/process.h"
#include "harness/observe/probe_channel.h"

namespace stressrig {

/// The native stack of the trainer's main thread, or one line that says why there is none. The
/// trainer writes it on a signal, so under `watch` the user has to opt in.
std::string take_native_stack(const Process& trainer, int rank, probe::Page& page,
                              const ProbeFolder& folder);

}  // namespace stressrig
