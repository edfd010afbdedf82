#include "core/host/own_cgroup.h"

#include <algorithm>

#include "core/text.h"

namespace stressrig {
namespace {

bool lists_memory(std::string_view options) {
  const std::vector<std::string> names = split(options, ',');
  return std::ranges::find(names, "memory") != names.end();
}

/// Whether the hierarchy is v2, and the process's path in it. On a hybrid host the memory
/// controller is in v1.
std::optional<std::pair<bool, std::string>> membership(std::string_view cgroups) {
  std::optional<std::pair<bool, std::string>> found;
  for (const std::string& line : split(cgroups, '\n')) {
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() < 3) continue;
    const std::string path = line.substr(parts[0].size() + parts[1].size() + 2);
    if (lists_memory(parts[1])) return {{false, path}};
    if (parts[0] == "0") found = {true, path};
  }
  return found;
}

/// `cgroup` and its ancestors, each with its memory limit. Those without a limit are omitted.
std::vector<std::pair<CgroupPath, Bytes>> limits_over(CgroupPath cgroup) {
  // v1 spells "no limit" as a huge number.
  constexpr int64_t kNoLimit = int64_t{1} << 60;
  std::vector<std::pair<CgroupPath, Bytes>> limits;
  for (;; cgroup.folder = cgroup.folder.parent_path()) {
    const int64_t limit = read_number(cgroup.limit_file()).value_or(kNoLimit);
    if (limit < kNoLimit) limits.emplace_back(cgroup, Bytes{limit});
    if (cgroup.folder == cgroup.mount || !cgroup.folder.has_relative_path()) return limits;
  }
}

}  // namespace

std::optional<Bytes> CgroupPath::least_limit() const {
  std::optional<Bytes> least;
  for (const auto& [cgroup, limit] : limits_over(*this)) {
    least = std::min(limit, least.value_or(limit));
  }
  return least;
}

std::optional<Bytes> CgroupPath::usage() const {
  const auto total = read_number(folder / (v2 ? "memory.current" : "memory.usage_in_bytes"));
  if (!total) return std::nullopt;
  const std::string stat = try_read_file(folder / "memory.stat").value_or("");
  const auto count = [&](const std::string& key) {
    return number_after(stat, v2 ? key : "total_" + key).value_or(0);
  };
  return Bytes{std::max<int64_t>(*total - count("active_file") - count("inactive_file"), 0)};
}

std::optional<int64_t> CgroupPath::oom_kills(bool below) const {
  auto events = v2 && !below ? try_read_file(folder / "memory.events.local") : std::nullopt;
  // Before Linux 5.2 there is no memory.events.local, and memory.events excludes descendants.
  if (!events) events = try_read_file(folder / (v2 ? "memory.events" : "memory.oom_control"));
  return number_after(events.value_or(""), "oom_kill");
}

std::optional<CgroupPath> locate_cgroup(std::string_view cgroups, std::string_view mounts) {
  const auto member = membership(cgroups);
  if (!member) return std::nullopt;
  const auto& [v2, path] = *member;
  std::optional<CgroupPath> found;
  for (const std::string& line : split(mounts, '\n')) {
    // ID PARENT DEVICE ROOT MOUNT ... - TYPE SOURCE OPTIONS. A later mount hides an earlier one.
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() < 10) continue;
    const std::string& type = words[words.size() - 3];
    if (v2 ? type != "cgroup2" : (type != "cgroup" || !lists_memory(words.back()))) continue;
    const fs::path below = fs::path(path).lexically_relative(words[3]);
    if (below.empty() || *below.begin() == "..") continue;
    found = {v2, words[4], below == "." ? fs::path(words[4]) : words[4] / below};
  }
  return found;
}

std::optional<CgroupPath> own_cgroup() {
  return locate_cgroup(try_read_file("/proc/self/cgroup").value_or(""),
                       try_read_file("/proc/self/mountinfo").value_or(""));
}

Bytes available_memory(const std::optional<CgroupPath>& cgroup) {
  const std::string meminfo = try_read_file("/proc/meminfo").value_or("");
  Bytes least = kKiB * number_after(meminfo, "MemAvailable:").value_or(0);
  if (!cgroup) return least;
  for (const auto& [limited, limit] : limits_over(*cgroup)) {
    least = std::min(least, std::max(limit - limited.usage().value_or(Bytes{}), Bytes{}));
  }
  return least;
}

}  // namespace stressrig
