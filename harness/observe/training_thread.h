#pragma once

#include <optional>

#include "harness/observe/process_access.h"
#include "harness/observe/process_table.h"

namespace stressrig {

/// Looks at what the trainer's training thread is doing, without disturbing it. Returns nullopt if
/// the host does not allow that.
std::optional<TrainingThread> inspect_training_thread(const JobProcess& trainer,
                                                      const probe::Page& page,
                                                      const ProcessAccess& access);

}  // namespace stressrig
