#include "harness/observe/slurm/allocation.h"

#include "core/variables.h"

namespace stressrig {

std::optional<std::string> slurm_job() {
  return optional_variable("SLURM_JOB_ID");
}

std::optional<int64_t> allocated_nodes() {
  return slurm_job() ? number_in_variable("SLURM_JOB_NUM_NODES") : std::nullopt;
}

bool in_slurm_step() {
  // The batch script and salloc's shell have step ids that are at least this large, or negative.
  constexpr int64_t kFirstSpecialStep = 0xfffffff0;
  const int64_t step = number_in_variable("SLURM_STEP_ID").value_or(-1);
  return slurm_job() && step >= 0 && step < kFirstSpecialStep;
}

std::optional<Bytes> granted_memory() {
  const auto product = [](const char* each, const char* count) {
    return number_in_variable(each).value_or(0) * number_in_variable(count).value_or(0);
  };
  for (const int64_t mebibytes : {number_in_variable("SLURM_MEM_PER_NODE").value_or(0),
                                  product("SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"),
                                  product("SLURM_MEM_PER_GPU", "SLURM_GPUS_ON_NODE")}) {
    if (mebibytes > 0 && slurm_job()) return kMiB * mebibytes;
  }
  return std::nullopt;
}

}  // namespace stressrig
