#pragma once

// Through the CUDA driver. Both do nothing unless this thread already uses a GPU, and neither has
// run on a real one.

namespace stressrig::probe {

/// For a job that gave no way of its own.
void synchronise_cuda();
/// Says which GPU it is, as the note `gpu_uuid`.
void note_gpu();

}  // namespace stressrig::probe
