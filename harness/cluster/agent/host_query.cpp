#include "harness/cluster/agent/host_query.h"

#include "core/error.h"
#include "core/host/installation.h"
#include "core/spawn.h"
#include "core/text.h"
#include "gpu/device.h"
#include "harness/cluster/agent/user_command.h"
#include "harness/observe/addresses.h"
#include "harness/observe/describe_host.h"

namespace stressrig {
namespace {

std::map<std::string, std::string> ask_workload(const fs::path& program) {
  const Captured answer = capture({.argv = {program, "--describe"}}, kHostQueryTimeout / 2);
  if (answer.status.failed()) {
    throw Error("{} {}: {}", program.string(), answer.status.describe(),
                printable(trim(answer.errors), 300));
  }
  std::map<std::string, std::string> facts;
  for (const std::string& line : split(answer.output, '\n')) {
    if (const size_t space = line.find(' '); space != std::string::npos) {
      facts[line.substr(0, space)] = line.substr(space + 1);
    }
  }
  return facts;
}

}  // namespace

HostReport answer_host_query(const HostQuery& query, const Host& host,
                             const fs::path& work_parent) {
  HostReport report = describe_host(work_parent);
  report.features = host.features();
  if (query.ask_gpu) {
    report.features.no_gpu = try_in_child([] {
      if (const auto why = gpu::no_kernels()) throw Error("{}", *why);
    });
  }
  if (query.nodes > 1) report.addresses = own_addresses();
  if (query.command) {
    report.no_workload = missing_for(*query.command);
    return report;
  }
  try {
    const fs::path program = workload_program();
    if (query.ask_workload) report.workload = ask_workload(program);
  } catch (const Error& error) {
    report.no_workload = error.what();
  }
  return report;
}

}  // namespace stressrig
