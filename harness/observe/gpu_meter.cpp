#include "harness/observe/gpu_meter.h"

#include <algorithm>

namespace stressrig {

using namespace std::chrono_literals;

void GpuMeter::share_out(int rank, const std::list<JobProcess>& members) {
  const auto tenants = sensor_.tenants();
  if (!tenants) return;
  Bytes own;
  Bytes others;
  int64_t strangers = 0;
  for (const gpu::Tenant& tenant : *tenants) {
    const auto member = std::ranges::find(members, tenant.pid, &JobProcess::pid);
    // A fault's helper process has no role, and must be counted like any process outside the job.
    const bool of_job = member != members.end() && member->role;
    const bool of_rank = of_job && member->rank == rank;
    knows_pids_ = knows_pids_ || of_rank;
    (of_rank ? own : others).count += tenant.memory.count;
    strangers += of_job ? 0 : 1;
  }
  if (!knows_pids_) return;
  latest_.own = own;
  latest_.others = others;
  latest_.strangers = strangers;
}

std::vector<Event> GpuMeter::measure(int rank, const std::list<JobProcess>& members, Duration age,
                                     bool at_once) {
  if (!sensor_.works() || (age < next_ && !at_once)) return {};
  next_ = age + std::clamp<Duration>(age / 50, 200ms, 5s);
  std::vector<Event> events;
  for (Xid& xid : sensor_.take_xids()) events.emplace_back(std::move(xid));
  latest_ = sensor_.state();
  share_out(rank, members);
  events.emplace_back(latest_);
  return events;
}

std::optional<bool> GpuMeter::busy() const {
  const auto use = sensor_.utilisation();
  return use ? std::optional(*use > 0) : std::nullopt;
}

std::optional<Bytes> GpuMeter::ceiling() const {
  if (!latest_.memory || !latest_.used || !latest_.own) return std::nullopt;
  return *latest_.memory - *latest_.used + *latest_.own;
}

}  // namespace stressrig
