#pragma once

// The calls of the hook's thread that writes flight-recorder dumps.

namespace stressrig::probe {

/// Blocks all signals in the calling thread, and sleeps until the agent wants a dump.
void await_dump_request();
/// Answers the request.
void write_dump(const char* json);

}  // namespace stressrig::probe
