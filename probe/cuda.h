#pragma once

#include <cstdint>

#include "probe/page.h"

namespace stressrig::probe {

// Through the CUDA driver, in the calling thread's own context. They do nothing unless the thread
// already uses a GPU, and have run only against a stand-in for the driver.

/// For a job that gave no way of its own.
void synchronise_cuda();

/// Says which GPU it is, in the page and as the note `gpu_uuid`, unless that has been done.
void note_gpu();

/// Carries out one of the deeds on a GPU, or gives the rule a refusal.
void apply_gpu_fault(InProcessRule& rule);

enum class Allocation : uint8_t { made, no_room, no_gpu };

/// Takes memory on the GPU for good.
Allocation take_gpu_memory(int64_t bytes);

}  // namespace stressrig::probe
