#pragma once

// Files that travel from a node to the controller, which may share no file system with it.

#include "core/files.h"
#include "harness/cluster/protocol/link.h"

namespace stressrig {

/// Sends the files below `folder`, to be put below `prefix`. It blocks until they have gone out.
void send_files(const fs::path& folder, const fs::path& prefix, Link& link);

/// Adds it to its file below `folder`. Throws if it would land elsewhere.
void store_piece(const FileChunk& piece, const fs::path& folder);

}  // namespace stressrig
