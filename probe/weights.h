#pragma once

#include <cstdint>

namespace stressrig::probe {

// Keeps a trainer's final weights for the comparison with its twin's. The file appears whole or not
// at all, and no fault on files reaches it.

bool weights_wanted();

void add_weights(const void* values, int64_t count, int value_size);
void finish_weights();

}  // namespace stressrig::probe
