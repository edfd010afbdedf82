#include "core/host/enforcer.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "core/files.h"
#include "core/process.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// An exact measurement walks page tables, which takes milliseconds.
constexpr Duration kExactEvery = 1s;
/// The pause in enforcement after a kill, so that the victim's memory can be freed.
constexpr Duration kRestAfterKill = 250ms;

Bytes anonymous(const Process& process) {
  return process.memory().value_or(ProcessMemory{}).anonymous;
}

/// The process's anonymous and shared memory as PSS: pages that several processes share, as after a
/// fork, are divided among them.
Bytes fair_share(const Process& process) {
  const std::string rollup = process.read("smaps_rollup").value_or("");
  if (const auto own = number_after(rollup, "Pss_Anon:")) {
    return kKiB * (*own + number_after(rollup, "Pss_Shmem:").value_or(0));
  }
  // Before Linux 5.3, smaps_rollup does not split PSS by kind of memory.
  const Bytes whole = anonymous(process);
  const auto all_kinds = number_after(rollup, "Pss:");
  return all_kinds ? std::min(whole, kKiB * *all_kinds) : whole;
}

class Enforcer : public MemoryGroup {
 public:
  void enter() const override {}

  void admit(int pid) override {
    if (members_.contains(pid)) return;
    if (auto process = Process::find(pid)) members_.emplace(pid, std::move(*process));
  }

  Bytes usage() override {
    refresh_members();
    // The job keeps running during the measurement, so the cheap RSS sum is taken before and after.
    // Memory allocated or freed in between must not be mistaken for shared memory, or the cheap sum
    // would miss the moment when the limit is crossed.
    const Bytes before = sum(anonymous);
    const Bytes exact = sum(fair_share);
    counted_twice_ = std::min(before, sum(anonymous)) - exact;
    measured_at_ = monotonic_now();
    return exact;
  }

  std::optional<Bytes> limit() const override { return limit_; }
  void set_limit(std::optional<Bytes> limit) override { limit_ = limit; }
  int64_t oom_kills() const override { return kills_; }

  void enforce() override {
    if (!limit_ || monotonic_now() < resting_until_) return;
    const Bytes limit = *limit_;
    refresh_members();
    const bool may_be_over =
        sum(anonymous) - counted_twice_ > limit || monotonic_now() > measured_at_ + kExactEvery;
    if (may_be_over && usage() > limit) kill_worst(limit);
  }

 private:
  /// Members stay members when their parent dies.
  void refresh_members() {
    std::erase_if(members_, [](const auto& member) { return member.second.dying(); });
    std::vector<pid_t> found;
    for (const auto& [pid, process] : members_) {
      if (std::ranges::find(found, pid) != found.end()) continue;
      std::ranges::copy(descendants_of(pid), std::back_inserter(found));
    }
    for (const pid_t pid : found) admit(pid);
  }

  Bytes sum(Bytes (*measure)(const Process&)) const {
    Bytes total;
    for (const auto& [pid, process] : members_) total = total + measure(process);
    return total;
  }

  void kill_worst(Bytes limit) {
    const auto badness = [&](const auto& member) {
      const int64_t adjustment =
          std::strtol(member.second.read("oom_score_adj").value_or("0").c_str(), nullptr, 10);
      return member.second.memory().value_or(ProcessMemory{}).resident + limit * adjustment / 1000;
    };
    const auto worst = std::ranges::max_element(members_, {}, badness);
    if (worst != members_.end() && worst->second.send_signal(SIGKILL)) ++kills_;
    resting_until_ = monotonic_now() + kRestAfterKill;
  }

  std::map<pid_t, Process> members_;
  std::optional<Bytes> limit_;
  /// How far the cheap RSS sum exceeded the exact PSS sum at the last exact measurement.
  Bytes counted_twice_;
  Duration measured_at_{};
  Duration resting_until_{};
  int64_t kills_ = 0;
};

}  // namespace

std::unique_ptr<MemoryGroup> make_enforcer() {
  return std::make_unique<Enforcer>();
}

}  // namespace stressrig
