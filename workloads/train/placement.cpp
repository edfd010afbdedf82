#include "workloads/train/placement.h"

#include <cstdlib>

#include "core/error.h"
#include "core/units.h"

namespace stressrig::workload {
namespace {

std::string variable(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

int number_variable(const char* name, int fallback, int min, int max) {
  try {
    const int64_t value = parse_integer(variable(name, std::to_string(fallback)));
    if (value < min || value > max) throw InputError("{} is not from {} to {}", value, min, max);
    return static_cast<int>(value);
  } catch (const InputError& error) {
    throw InputError("the variable {}: {}", name, error.what());
  }
}

}  // namespace

World World::from_environment() {
  World world;
  world.size = number_variable("WORLD_SIZE", 1, 1, 1 << 20);
  world.rank = number_variable("RANK", 0, 0, world.size - 1);
  world.local_size = number_variable("LOCAL_WORLD_SIZE", world.size, 1, world.size);
  world.local_rank = number_variable("LOCAL_RANK", world.rank, 0, world.size - 1);
  world.master_address = variable("MASTER_ADDR", world.master_address);
  world.master_port = number_variable("MASTER_PORT", 0, 0, 65535);
  world.launcher_has_store = variable("TORCHELASTIC_USE_AGENT_STORE", "") == "True";
  world.attempt = variable("TORCHELASTIC_RESTART_COUNT", world.attempt);
  if (world.size > 1 && world.master_port == 0) {
    throw InputError("WORLD_SIZE is {}, so MASTER_PORT must be set too", world.size);
  }
  return world;
}

Placement place(const std::string& device, const World& world, int usable_gpus) {
  if (device == "cuda" && usable_gpus == 0) {
    throw InputError("the device is cuda, but this build of the workload finds no usable GPU");
  }
  if (device == "cpu" || usable_gpus == 0) return {};
  return {.gpu = world.local_rank % usable_gpus,
          .backend = world.local_size <= usable_gpus ? Backend::nccl : Backend::gloo};
}

}  // namespace stressrig::workload
