#include "harness/host/own_cgroup.h"

#include <algorithm>

#include "core/text.h"

namespace stressrig {
namespace {

bool lists_memory(std::string_view options) {
  const std::vector<std::string> names = split(options, ',');
  return std::ranges::find(names, "memory") != names.end();
}

/// The hierarchy's version and this process's path in it. A hybrid host keeps memory in v1.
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

}  // namespace

std::optional<Bytes> CgroupPath::usage() const {
  const auto total = read_number(folder / (v2 ? "memory.current" : "memory.usage_in_bytes"));
  if (!total) return std::nullopt;
  const std::string stat = try_read_file(folder / "memory.stat").value_or("");
  const auto count = [&](const std::string& key) {
    return number_after(stat, v2 ? key : "total_" + key).value_or(0);
  };
  return Bytes{std::max<int64_t>(*total - count("active_file") - count("inactive_file"), 0)};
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

std::optional<Bytes> room_under_cgroup_limits() {
  // v1 spells "no limit" as a huge number.
  constexpr int64_t kNoLimit = int64_t{1} << 60;
  std::optional<Bytes> least;
  for (auto cgroup = own_cgroup(); cgroup; cgroup->folder = cgroup->folder.parent_path()) {
    if (const int64_t limit = read_number(cgroup->limit_file()).value_or(kNoLimit);
        limit < kNoLimit) {
      const Bytes room = std::max(Bytes{limit} - cgroup->usage().value_or(Bytes{}), Bytes{});
      least = std::min(room, least.value_or(room));
    }
    if (cgroup->folder == cgroup->mount) break;
  }
  return least;
}

Bytes available_memory() {
  const std::string meminfo = try_read_file("/proc/meminfo").value_or("");
  const Bytes on_host = kKiB * number_after(meminfo, "MemAvailable:").value_or(0);
  return std::min(on_host, room_under_cgroup_limits().value_or(on_host));
}

}  // namespace stressrig
