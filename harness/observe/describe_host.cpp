#include "harness/observe/describe_host.h"

#include <sched.h>
#include <sys/utsname.h>

#include "core/host/installation.h"
#include "core/host/own_cgroup.h"
#include "core/text.h"
#include "harness/observe/slurm/allocation.h"

namespace stressrig {
namespace {

int usable_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
}

}  // namespace

HostReport describe_host(const fs::path& folder) {
  utsname system{};
  uname(&system);
  HostReport report{.node = system.nodename,
                    .stressrig = std::string(version()),
                    .kernel = system.release,
                    .architecture = system.machine,
                    .cpus = usable_cpus(),
                    .available_memory = available_memory(),
                    .available_disk = {static_cast<int64_t>(fs::space(folder).available)}};
  report.slurm_job = slurm_job();
  if (const auto granted = granted_memory()) {
    report.available_memory = std::min(report.available_memory, *granted);
  }
  if (const auto driver = try_read_file("/sys/module/nvidia/version")) {
    report.gpu_driver = trim(*driver);
  }
  return report;
}

}  // namespace stressrig
