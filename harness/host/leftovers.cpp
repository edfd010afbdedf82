#include "harness/host/leftovers.h"

#include <fmt/format.h>

#include <csignal>

#include "core/process.h"
#include "harness/host/cgroup.h"
#include "harness/host/host.h"
#include "harness/host/owned_folder.h"
#include "probe/page.h"

namespace stressrig {
namespace {

/// A job outlives its run only if agent and keeper were killed together. Its processes are known by
/// the page that they were given, in a folder whose name no other run has.
void remove_with_its_job(const fs::path& folder) {
  const std::string mark = fmt::format("{}={}/", probe::kPageVariable, folder.string());
  for (const fs::path& entry : list_folder("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.filename().c_str(), nullptr, 10));
    const auto process = pid > 0 ? Process::find(pid) : std::nullopt;
    if (!process) continue;
    if (('\0' + process->read("environ").value_or("")).find('\0' + mark) != std::string::npos) {
      process->send_signal(SIGKILL);
    }
  }
  OwnedFolder::remove_tree(folder);
}

}  // namespace

void remove_leftovers(const fs::path& work_parent) {
  restore_cgroup_home();
  OwnedFolder::remove_stale(shared_memory_folder(), remove_with_its_job);
  OwnedFolder::remove_stale(temporary_folder());
  if (work_parent != temporary_folder()) OwnedFolder::remove_stale(work_parent);
}

}  // namespace stressrig
