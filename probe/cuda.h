#pragma once

#include <cstdint>

#include "probe/page.h"

namespace stressrig::probe {

// These functions call the CUDA driver in the calling thread's context. They have no effect on a
// GPU unless the thread already uses one. They have run only against the stand-in driver.

/// The default way to wait for the device, if the job has not called stressrig_on_sync.
void synchronise_cuda();

/// Records the GPU's UUID in the page and as the note `gpu_uuid`, unless it is already recorded.
void note_gpu();

/// Injects the rule's GPU fault. On failure, sets the rule's `refusal` to the reason.
void apply_gpu_fault(InProcessRule& rule);

enum class Allocation : uint8_t { made, no_room, no_gpu };

/// Allocates GPU memory that is never freed.
Allocation take_gpu_memory(int64_t bytes);

}  // namespace stressrig::probe
