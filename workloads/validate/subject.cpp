#include "workloads/validate/subject.h"

#include "workloads/checks/processor.h"
#include "workloads/train/gpu.h"

namespace stressrig::workload {

Subject::Subject(const CheckRequest& request, int index) {
  if (request.gpus.empty()) {
    model = processor_name();
    return;
  }
  if (gpu_library_versions().empty()) throw CannotCheck("the workload was built without CUDA");
  if (usable_gpus() <= index) {
    throw Error("libtorch finds no usable GPU; the driver may be too old for it");
  }
  device = {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
  uuid = request.gpus.at(static_cast<size_t>(index));
  model = select_gpu(index);
}

Figure Subject::figure(const std::string& name) const {
  return {.name = uuid ? "gpu_" + name : name, .gpu_uuid = uuid, .kind = model};
}

}  // namespace stressrig::workload
