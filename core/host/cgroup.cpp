#include "core/host/cgroup.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "core/error.h"
#include "core/host/owned_folder.h"
#include "core/process.h"
#include "core/spawn.h"
#include "core/text.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr const char* kLeafName = "stressrig-harness";

std::vector<pid_t> members_of(const fs::path& cgroup) {
  std::vector<pid_t> members;
  for (const std::string& line : split(try_read_file(cgroup / "cgroup.procs").value_or(""), '\n')) {
    if (!line.empty()) members.push_back(static_cast<pid_t>(parse_integer(line)));
  }
  return members;
}

bool names_memory(const fs::path& file) {
  const std::vector<std::string> names = split(trim(try_read_file(file).value_or("")), ' ');
  return std::ranges::find(names, "memory") != names.end();
}

/// Kills any remaining members first. That is safe because stressrig's cgroups hold only processes
/// of jobs that it started.
void remove_cgroup(const fs::path& cgroup) {
  const Duration deadline = monotonic_now() + 1s;
  while (rmdir(cgroup.c_str()) != 0 && errno == EBUSY && monotonic_now() < deadline) {
    for (const pid_t pid : members_of(cgroup)) {
      // cgroup.procs lists a process of another pid namespace as 0.
      if (pid > 0) kill(pid, SIGKILL);
    }
    std::this_thread::sleep_for(2ms);
  }
}

/// This process and its nearest ancestors that run the same program: agent, keeper, controller.
std::vector<pid_t> own_processes() {
  std::vector<pid_t> own;
  std::error_code error;
  for (pid_t pid = getpid();
       fs::equivalent("/proc/self/exe", fmt::format("/proc/{}/exe", pid), error);) {
    own.push_back(pid);
    const auto process = Process::find(pid);
    pid = process ? process->stat().value_or(ProcessStat{}).parent : 0;
  }
  return own;
}

void enable_memory_for_children(const fs::path& home) {
  const fs::path control = home / "cgroup.subtree_control";
  if (names_memory(control)) return;
  if (!names_memory(home / "cgroup.controllers")) {
    throw Error("the memory controller is not enabled for {}", home.string());
  }
  if (try_write_setting(control, "+memory")) return;
  if (errno != EBUSY) throw_errno("cannot write to {}", control.string());
  const std::vector<pid_t> members = members_of(home);
  const std::vector<pid_t> own = own_processes();
  for (const pid_t pid : members) {
    if (std::ranges::find(own, pid) == own.end()) {
      throw Error(
          "cannot create memory cgroups in {}: it also holds pid {}, which is not a stressrig "
          "process",
          home.string(), pid);
    }
  }
  fs::create_directory(home / kLeafName);
  for (const pid_t pid : members) {
    write_setting(home / kLeafName / "cgroup.procs", std::to_string(pid));
  }
  write_setting(control, "+memory");
}

/// This process's cgroup, or its parent if the process has been moved into the kLeafName leaf.
std::optional<CgroupPath> find_home() {
  auto home = own_cgroup();
  if (home && home->v2 && home->folder.filename() == kLeafName) {
    home->folder = home->folder.parent_path();
  }
  return home;
}

class Cgroup : public MemoryGroup {
 public:
  explicit Cgroup(const CgroupPath& home)
      : folder_(home.folder, remove_cgroup), path_{home.v2, home.mount, folder_.path()} {
    // With swap, a group at its limit would thrash instead of being OOM-killed. The file is absent
    // on hosts without swap accounting.
    try_write_setting(path_.folder / (path_.v2 ? "memory.swap.max" : "memory.swappiness"), "0");
    // A v1 child cgroup inherits a disabled OOM killer, which Slurm and Docker can configure.
    if (!path_.v2) try_write_setting(path_.folder / "memory.oom_control", "0");
    if (access(path_.limit_file().c_str(), W_OK) != 0) {
      throw_errno("cannot use {}", path_.limit_file().string());
    }
  }

  void enter() const override { write_setting(path_.folder / "cgroup.procs", "0"); }
  void admit(int pid) override {
    if (!try_write_setting(path_.folder / "cgroup.procs", std::to_string(pid)) && errno != ESRCH) {
      throw_errno("cannot move pid {} into {}", pid, path_.folder.string());
    }
  }
  Bytes usage() override { return path_.usage().value_or(Bytes{}); }
  std::optional<Bytes> limit() const override { return limit_; }

  void set_limit(std::optional<Bytes> limit) override {
    const std::string none = path_.v2 ? "max" : "-1";
    const std::string value = limit ? std::to_string(limit->count) : none;
    // In v1 the limit on memory plus swap must never be below the memory limit.
    const fs::path with_swap = path_.folder / "memory.memsw.limit_in_bytes";
    if (!path_.v2) try_write_setting(with_swap, none);
    write_setting(path_.limit_file(), value);
    if (!path_.v2) try_write_setting(with_swap, value);
    limit_ = limit;
  }

  int64_t oom_kills() const override { return path_.oom_kills(true).value_or(0); }

 private:
  OwnedFolder folder_;
  CgroupPath path_;
  std::optional<Bytes> limit_;
};

}  // namespace

CgroupPath prepare_cgroup_home() {
  const auto home = find_home();
  if (!home) throw Error("no cgroup file system with the memory controller is mounted");
  if (home->v2) enable_memory_for_children(home->folder);
  const Cgroup trial(*home);
  // In v2, creating a cgroup and moving a process into it need separate permissions.
  if (const auto failure = home->v2 ? try_in_child([&] { trial.enter(); }) : std::nullopt) {
    throw Error("{}", *failure);
  }
  return *home;
}

void restore_cgroup_home() {
  const auto home = find_home();
  if (!home) return;
  OwnedFolder::remove_stale(home->folder, remove_cgroup);
  const fs::path leaf = home->folder / kLeafName;
  const std::vector<pid_t> members = members_of(leaf);
  if (std::ranges::find(members, getpid()) == members.end()) return;
  try_write_setting(home->folder / "cgroup.subtree_control", "-memory");
  for (const pid_t pid : members) {
    try_write_setting(home->folder / "cgroup.procs", std::to_string(pid));
  }
  rmdir(leaf.c_str());
}

std::unique_ptr<MemoryGroup> make_cgroup(const CgroupPath& home) {
  return std::make_unique<Cgroup>(home);
}

}  // namespace stressrig
