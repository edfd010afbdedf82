#include "harness/agent/process_table.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace stressrig {
namespace {

/// Each holds a descriptor.
constexpr size_t kMostProcesses = 256;
/// A parent's probe reports a reaped child a moment after the child has vanished.
constexpr Duration kReportPatience = std::chrono::milliseconds(500);

}  // namespace

const Process* ProcessTable::add(pid_t pid, std::optional<Role> role) {
  const auto is_it = [&](const Entry& entry) { return entry.process.pid() == pid && !entry.end; };
  if (entries_.size() >= kMostProcesses || std::ranges::any_of(entries_, is_it)) return nullptr;
  auto process = Process::find(pid);
  if (!process || !process->descends_from(getpid())) return nullptr;
  return &entries_.emplace_back(Entry{std::move(*process), role}).process;
}

void ProcessTable::note_end(pid_t pid, const ExitStatus& status) {
  for (Entry& entry : entries_) {
    if (entry.process.pid() == pid && !entry.end) entry.end = status;
  }
}

void ProcessTable::look_for_ends() {
  for (Entry& entry : entries_) {
    if (entry.end) continue;
    if (const auto stat = entry.process.stat()) {
      // A status of 0 may have been withheld, so for that one wait until somebody reaps it.
      if (stat->ended() && stat->wait_status != 0) {
        entry.end = ExitStatus::from_wait(stat->wait_status);
      }
    } else if (!entry.missing_since) {
      entry.missing_since = monotonic_now();
    } else if (monotonic_now() > *entry.missing_since + kReportPatience) {
      entry.end = ExitStatus{};
    }
  }
}

void ProcessTable::condemn_the_living() {
  for (Entry& entry : entries_) {
    if (!entry.end) entry.condemned = !entry.process.dying();
  }
}

void ProcessTable::close() {
  for (Entry& entry : entries_) entry.end = entry.end.value_or(ExitStatus{});
}

std::vector<ProcessExit> ProcessTable::take_exits() {
  std::vector<ProcessExit> exits;
  for (Entry& entry : entries_) {
    if (!entry.end || !entry.role || entry.taken) continue;
    exits.push_back({entry.process.pid(), *entry.role, *entry.end, entry.condemned});
    entry.taken = true;
  }
  std::ranges::stable_partition(
      exits, [](const ProcessExit& exit) { return exit.process != Role::trainer; });
  return exits;
}

std::vector<const Process*> ProcessTable::living(std::optional<Role> role) const {
  std::vector<const Process*> found;
  for (const Entry& entry : entries_) {
    if (entry.role && !entry.end && (!role || entry.role == role)) found.push_back(&entry.process);
  }
  std::ranges::sort(found, {}, &Process::pid);
  return found;
}

std::optional<ExitStatus> ProcessTable::end_of(pid_t pid) const {
  std::optional<ExitStatus> end;
  for (const Entry& entry : entries_) {
    if (entry.process.pid() == pid) end = entry.end;
  }
  return end;
}

}  // namespace stressrig
