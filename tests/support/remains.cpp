#include "tests/support/remains.h"

#include "core/error.h"
#include "core/host/own_cgroup.h"
#include "core/text.h"

namespace stressrig::test {

std::vector<Process> Remains::node_of(const Running& job, int rank) {
  std::optional<Process> above = job.await_process(rank);
  while (above && above->read("comm") != "stressrig-keep\n") {
    above = Process::find(above->stat().value_or(ProcessStat{}).parent);
  }
  if (!above) throw Error("rank {} has no keeper", rank);
  std::vector<Process> all;
  for (const pid_t pid : descendants_of(above->pid())) {
    if (auto process = Process::find(pid)) all.push_back(std::move(*process));
  }
  all.push_back(std::move(*above));
  return all;
}

Remains::Remains(const Running& job, int ranks) {
  const char* cluster = std::getenv("STRESSRIG_TEST_CLUSTER");
  for (int rank = 0; rank < ranks; ++rank) {
    std::ranges::move(node_of(job, rank), std::back_inserter(processes_));
    const Process trainer = job.await_process(rank);
    for (const std::string& variable : split(trainer.read("environ").value_or(""), '\0')) {
      if (!variable.starts_with("STRESSRIG_WORK_DIR=") &&
          !variable.starts_with("STRESSRIG_PROBE_FOLDER=")) {
        continue;
      }
      fs::path folder = variable.substr(variable.find('=') + 1);
      if (cluster != nullptr && folder.parent_path() == fs::path(cluster) / "local") {
        folder = fs::path(cluster) / "nodes" /
                 job.await({{"rank", rank}})["node"].get<std::string>() / folder.filename();
      }
      if (!fs::exists(folder)) throw Error("rank {} has no {}", rank, folder.string());
      folders_.insert(folder);
    }
    const auto cgroup =
        locate_cgroup(trainer.read("cgroup").value_or(""), read_file("/proc/self/mountinfo"));
    if (cgroup && cgroup->folder.filename().string().starts_with("stressrig-")) {
      folders_.insert(cgroup->folder);
    }
  }
}

Words Remains::left() const {
  Words found;
  for (const Process& process : processes_) {
    if (!process.dying()) found.push_back(process.read("comm").value_or(""));
  }
  for (const fs::path& folder : folders_) {
    if (fs::exists(folder)) found.push_back(folder);
  }
  return found;
}

}  // namespace stressrig::test
