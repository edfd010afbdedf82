#pragma once

#include <string>

#include "core/process.h"
#include "harness/observe/probe_channel.h"

namespace stressrig {

/// Returns the native stack of the trainer's main thread, or one line that says why it is
/// unavailable. The trainer writes the stack in a signal handler, so under `watch` the user has to
/// opt in.
std::string take_native_stack(const Process& trainer, int rank, probe::Page& page,
                              const ProbeFolder& folder);

}  // namespace stressrig
