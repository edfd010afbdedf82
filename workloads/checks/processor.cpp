#include "workloads/checks/processor.h"

#include <sched.h>

#include "core/files.h"
#include "core/text.h"

namespace stressrig {

std::string processor_name() {
  for (const std::string& line : split(try_read_file("/proc/cpuinfo", 4096).value_or(""), '\n')) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "an unknown processor";
}

bool has_bf16() {
  return try_read_file("/proc/cpuinfo", 16384).value_or("").find("bf16") != std::string::npos;
}

std::vector<size_t> usable_processors() {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {0};
  std::vector<size_t> numbers;
  for (size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) numbers.push_back(cpu);
  }
  return numbers;
}

}  // namespace stressrig
