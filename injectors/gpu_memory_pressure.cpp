#include <thread>

#include "core/error.h"
#include "injectors/gpu_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_gpu_memory_pressure(const Injection& injection) {
  const auto wanted =
      injection.has("size") ? std::optional(parse_size(injection.param("size"))) : std::nullopt;
  return std::make_unique<GpuTenant>(injection, [&](const gpu::Device& device, Duration until,
                                                    const GpuTenant::Announce& announce) {
    const Bytes free = device.free_memory();
    if (wanted > free) {
      throw Error("it needs {}, but only {} is free on the GPU",
                  rounded_text(wanted.value_or(free)), rounded_text(free));
    }
    const gpu::Buffer held(device, wanted.value_or(free), wanted.value_or(kMiB));
    announce(fmt::format("a co-tenant holds {} of the GPU's memory, and {} is free",
                         rounded_text(held.size()), rounded_text(device.free_memory())));
    std::this_thread::sleep_for(until - monotonic_now());
  });
}

}  // namespace

FaultKind gpu_memory_pressure_kind() {
  return on_gpu({
      .name = "gpu_memory_pressure",
      .summary = "Starts a co-tenant that holds memory on the trainer's GPU.",
      .params = {{.name = "size",
                  .type = ParamType::size,
                  .help = "How much memory to hold. The default is all free memory.",
                  .min = 1 << 20},
                 max_time_param("5m")},
      .causes = {Cause::device_oom},
      .blind_spot = [](const DetectionSetup&) -> std::optional<BlindSpot> {
        return BlindSpot{"a job whose allocator has cached all that it needs never notices"};
      },
      .inject = inject_gpu_memory_pressure,
  });
}

}  // namespace stressrig
