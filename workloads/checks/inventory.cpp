#include "workloads/checks/inventory.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "core/text.h"
#include "workloads/checks/processor.h"

namespace stressrig {
namespace {

double gibibytes(auto bytes) {
  return static_cast<double>(bytes) / static_cast<double>(kGiB.count);
}

Figure limit_figure(const char* name, auto resource, const char* unit) {
  rlimit limit{};
  getrlimit(resource, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return {.name = name, .text = "unlimited"};
  return {.name = name,
          .value = *unit != 0 ? gibibytes(limit.rlim_cur) : static_cast<double>(limit.rlim_cur),
          .unit = unit};
}

Figure shared_memory() {
  Figure figure{.name = "shm", .unit = "GiB"};
  std::error_code error;
  const fs::space_info space = fs::space("/dev/shm", error);
  if (error || access("/dev/shm", W_OK) != 0) {
    figure.flag(Verdict::fail, "/dev/shm cannot be written");
    return figure;
  }
  figure.value = gibibytes(space.available);
  if (space.available < space.capacity / 20) {
    figure.flag(Verdict::fail, "/dev/shm is more than 95% full");
  }
  return figure;
}

/// The counters that stay at 0 on a healthy link.
constexpr auto kErrorCounters = std::to_array<const char*>(
    {"symbol_error", "link_error_recovery", "link_downed", "port_rcv_errors",
     "local_link_integrity_errors", "excessive_buffer_overrun_errors"});

Figure errors_of(const fs::path& port, const std::string& name) {
  double total = 0;
  std::vector<std::string> raised;
  for (const char* counter : kErrorCounters) {
    const int64_t count = read_number(port / "counters" / counter).value_or(0);
    total += static_cast<double>(count);
    if (count > 0) raised.push_back(fmt::format("{} {}", counter, count));
  }
  return {.name = "rdma_errors", .part = name, .value = total, .detail = join(raised, ", ")};
}

}  // namespace

Figures list_rdma_ports(const fs::path& root) {
  constexpr int64_t kActive = 4;
  Figures figures{{.name = "rdma_ports", .rule = Rule::amount, .kind = processor_name()}};
  double active = 0;
  std::vector<std::string> down;
  for (const fs::path& device : list_folder(root / "sys/class/infiniband")) {
    for (const fs::path& port : list_folder(device / "ports")) {
      const std::string name =
          fmt::format("{}:{}", device.filename().string(), port.filename().string());
      if (read_number(port / "state") != kActive) {
        down.push_back(name);
        continue;
      }
      ++active;
      // The file reads like "400 Gb/sec (4X NDR)". A node's ports may differ on purpose, so only
      // ports with the same name are compared.
      const std::string rate(trim(try_read_file(port / "rate").value_or("")));
      figures.push_back({.name = "rdma_rate",
                         .part = name,
                         .value = std::strtod(rate.c_str(), nullptr),
                         .unit = "Gb/s",
                         .detail = rate,
                         .rule = Rule::amount,
                         .kind = name + " beside " + processor_name()});
      figures.push_back(errors_of(port, name));
    }
  }
  figures.front().value = active;
  if (!down.empty()) figures.front().detail = "not active: " + join(down, ", ");
  return figures;
}

Figures take_inventory() {
  utsname system{};
  uname(&system);
  const std::string processor = processor_name();
  Figures figures{{.name = "kernel", .text = system.release},
                  {.name = "cpus",
                   .value = static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN)),
                   .detail = processor,
                   .rule = Rule::amount,
                   .kind = processor},
                  {.name = "memory",
                   .value = gibibytes(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                   .unit = "GiB",
                   .rule = Rule::amount,
                   .kind = processor},
                  shared_memory(),
                  limit_figure("locked_memory", RLIMIT_MEMLOCK, "GiB"),
                  limit_figure("open_files", RLIMIT_NOFILE, "")};
  for (const Figures& more : {list_gpus("/"), list_rdma_ports("/")}) {
    figures.insert(figures.end(), more.begin(), more.end());
  }
  return figures;
}

}  // namespace stressrig
