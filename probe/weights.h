#pragma once

#include <cstdint>

namespace stressrig::probe {

// Saves a trainer's final weights for comparison with the twin's. The file appears atomically, and
// file faults do not affect it.

bool weights_wanted();

void add_weights(const void* values, int64_t count, int value_size);
void finish_weights();

}  // namespace stressrig::probe
