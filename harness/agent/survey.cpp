#include "harness/agent/survey.h"

#include <sched.h>
#include <sys/utsname.h>

#include "core/error.h"
#include "core/spawn.h"
#include "core/text.h"
#include "harness/host/installation.h"

namespace stressrig {
namespace {

int usable_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
}

std::map<std::string, std::string> ask_workload(const fs::path& program) {
  const Captured answer = capture({.argv = {program, "--describe"}}, kLongestSurvey / 2);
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

HostReport survey_host(const Survey& survey, const Host& host, const fs::path& work_parent) {
  utsname system{};
  uname(&system);
  HostReport report{.node = system.nodename,
                    .stressrig = std::string(version()),
                    .kernel = system.release,
                    .architecture = system.machine,
                    .cpus = usable_cpus(),
                    .available_memory = available_memory(),
                    .available_disk = {static_cast<int64_t>(fs::space(work_parent).available)},
                    .features = host.features()};
  if (const auto driver = try_read_file("/sys/module/nvidia/version")) {
    report.gpu_driver = trim(*driver);
  }
  try {
    const fs::path program = workload_program();
    if (survey.ask_workload) report.workload = ask_workload(program);
  } catch (const Error& error) {
    report.no_workload = error.what();
  }
  return report;
}

}  // namespace stressrig
