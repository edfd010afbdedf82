#pragma once

// Transfers files from a node to the controller, since the two may share no file system.

#include "core/files.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// Sends the files below `folder`, to be stored below `prefix`. Blocks until all have been sent.
void send_files(const fs::path& folder, const fs::path& prefix, Link& link);

/// Appends the chunk to its file below `folder`. Throws if the chunk's path is outside `folder`.
void store_chunk(const FileChunk& chunk, const fs::path& folder);

}  // namespace stressrig
