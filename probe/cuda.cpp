#include "probe/cuda.h"

#include <cinttypes>

#include "gpu/cuda_api.h"
#include "gpu/kernel_image.h"
#include "probe/runtime.h"

namespace stressrig::probe {
namespace {

namespace cuda = gpu::cuda;

/// The job's own copy of the driver, if it has loaded one.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() {
    if (library_ != nullptr) dlclose(library_);
  }

  void* get() const { return library_; }
  /// Gets the device of this thread's current context.
  bool find_device(int& device) const { return call(library_, cuda::kCtxGetDevice, &device) == 0; }

 private:
  KeepErrno keep_;
  void* library_ = dlopen(cuda::kLibrary, RTLD_LAZY | RTLD_NOLOAD);
};

void refuse(InProcessRule& rule, const char* what, const char* why) {
  snprintf(rule.refusal.bytes.data(), rule.refusal.bytes.size(), "%s: %s", what, why);
  rule.refused = true;
}

bool noted = false;

}  // namespace

void synchronise_cuda() {
  call(Driver().get(), cuda::kCtxSynchronize);
}

void note_gpu() {
  if (noted) return;
  const Driver driver;
  int device = 0;
  cuda::UuidText uuid{};
  noted = driver.find_device(device) && cuda::get_uuid(driver.get(), device, uuid) == 0;
  page->gpu.assign(uuid.data());
  if (noted) send_note("gpu_uuid", uuid.data());
}

void apply_gpu_fault(InProcessRule& rule) {
  // This address is never mapped, so the write cannot corrupt any process's memory.
  constexpr uint64_t kNowhere = 8;
  const Driver driver;
  const auto fail = [&](const char* what, int status) {
    refuse(rule, what, cuda::error_name(driver.get(), status));
  };
  if (int device = 0; !driver.find_device(device)) {
    return refuse(rule, "the trainer uses no GPU", "its thread has no CUDA context");
  }
  cuda::Handle module = nullptr;
  if (const int status =
          call(driver.get(), cuda::kModuleLoadData, &module, gpu::kernel_image().data())) {
    return fail("the kernel cannot be loaded", status);
  }
  const auto launch = [&](const char* kernel, uint64_t argument) {
    return cuda::launch(driver.get(), module, kernel, {}, argument);
  };
  const bool spins = rule.fault_type == InProcessRule::InProcessFault::gpu_spin;
  int status = spins ? launch(gpu::kSpinKernel, static_cast<uint64_t>(rule.delay_us) * 1000)
               : rule.fault_type == InProcessRule::InProcessFault::gpu_assertion
                   ? launch(gpu::kAssertKernel, 0)
                   : launch(gpu::kStrayKernel, kNowhere);
  if (status != 0) return fail("the kernel cannot be launched", status);
  std::array<char, 128> evidence{"a spinning kernel was queued on the trainer's default stream"};
  if (!spins) {
    // The error is sticky in the context, so the job's next CUDA call fails too.
    status = call(driver.get(), cuda::kCtxSynchronize);
    if (status == 0) return refuse(rule, "the kernel ran", "it raised no error");
    snprintf(evidence.data(), evidence.size(), "a kernel in the trainer's context failed with %s",
             cuda::error_name(driver.get(), status));
  }
  count_hit(rule.hits, INT64_MAX, evidence.data());
}

Allocation take_gpu_memory(int64_t bytes) {
  cuda::Address address = 0;
  const int status = call(Driver().get(), cuda::kMemAlloc, &address, static_cast<size_t>(bytes));
  if (status == 0) return Allocation::made;
  return status == cuda::kOutOfMemory ? Allocation::no_room : Allocation::no_gpu;
}

}  // namespace stressrig::probe
