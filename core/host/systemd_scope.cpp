#include "core/host/systemd_scope.h"

#include <unistd.h>

#include <thread>

#include "core/error.h"
#include "core/spawn.h"
#include "core/text.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeout = 10s;

Command scope_request(const std::string& unit, const fs::path& slice) {
  const bool root = geteuid() == 0;
  std::vector<std::vector<std::string>> properties{{"PIDs", "au", "1", std::to_string(getpid())},
                                                   {"Delegate", "b", "true"},
                                                   {"CollectMode", "s", "inactive-or-failed"}};
  // A user's own manager already stands in their slice.
  if (root) properties.push_back({"Slice", "s", slice.filename()});
  Command request{.argv = {"busctl", root ? "--system" : "--user", "call",
                           "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                           "org.freedesktop.systemd1.Manager", "StartTransientUnit",
                           "ssa(sv)a(sa(sv))", unit, "fail", std::to_string(properties.size())}};
  for (const auto& words : properties) {
    request.argv.insert(request.argv.end(), words.begin(), words.end());
  }
  request.argv.emplace_back("0");  // auxiliary units
  return request;
}

}  // namespace

std::optional<fs::path> slice_for_scope(const CgroupPath& own) {
  const fs::path users = own.mount / "user.slice";
  const fs::path below = own.folder.lexically_relative(users);
  if (!own.v2 || below.empty() || !below.begin()->string().starts_with("user-")) {
    return std::nullopt;
  }
  fs::path slice = users / *below.begin();
  for (fs::path left = own.folder; left != slice; left = left.parent_path()) {
    for (const char* name : {"memory.max", "memory.high", "cpu.max"}) {
      if (read_number(left / name)) {
        throw Error("moving to a new scope would bypass the limit in {}", (left / name).string());
      }
    }
  }
  return slice;
}

void enter_systemd_scope(const fs::path& slice) {
  const std::string unit = fmt::format("stressrig-{}.scope", random_name(10));
  const Captured answer = capture(scope_request(unit, slice), kTimeout);
  if (answer.status.failed()) throw Error("{}", printable(trim(answer.errors), 200));
  // The answer says only that the request is queued.
  const Duration deadline = monotonic_now() + kTimeout;
  while (own_cgroup().value_or(CgroupPath{}).folder.filename() != unit) {
    if (monotonic_now() > deadline) throw Error("{} did not start", unit);
    std::this_thread::sleep_for(2ms);
  }
}

}  // namespace stressrig
