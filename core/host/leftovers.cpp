#include "core/host/leftovers.h"

#include <fmt/format.h>

#include <csignal>

#include "core/host/cgroup.h"
#include "core/host/host.h"
#include "core/host/owned_folder.h"
#include "core/process.h"
#include "probe/page.h"

namespace stressrig {
namespace {

/// A job outlives its run only if the agent and the keeper were killed together. The job's
/// processes are identified by the probe folder in their environment, which is unique to the run.
void remove_with_its_job(const fs::path& folder) {
  const std::string mark =
      fmt::format("{0}{1}={2}{0}", '\0', probe::kFolderVariable, folder.string());
  std::error_code ignored;
  for (const pid_t pid :
       fs::exists(folder / kOwnJobMark, ignored) ? all_pids() : std::vector<pid_t>()) {
    const auto process = Process::find(pid);
    if (process && ('\0' + process->read("environ").value_or("")).find(mark) != std::string::npos) {
      process->send_signal(SIGKILL);
    }
  }
  OwnedFolder::remove_tree(folder);
}

}  // namespace

void remove_stale_pages() {
  OwnedFolder::remove_stale(shared_memory_folder(), remove_with_its_job);
}

void remove_leftovers(const fs::path& work_parent) {
  restore_cgroup_home();
  remove_stale_pages();
  OwnedFolder::remove_stale(temporary_folder());
  if (work_parent != temporary_folder()) OwnedFolder::remove_stale(work_parent);
}

}  // namespace stressrig
