#include "harness/agent/rank.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "core/error.h"
#include "harness/agent/usage.h"
#include "injectors/catalogue.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;
using GateState = probe::Gate::State;

/// A job can fail calls without end; the journal takes this many reports from a rank.
constexpr int64_t kMostReports = 200'000;

bool needs_memory_group(const Launch& job, int rank) {
  const auto on_rank = [&](const auto& item) {
    return std::ranges::find(item.ranks, rank) != item.ranks.end();
  };
  return std::ranges::any_of(job.limits,
                             [&](const Limit& limit) {
                               return limit.resource == Resource::memory && on_rank(limit);
                             }) ||
         std::ranges::any_of(job.faults, [&](const PlannedFault& fault) {
           return fault_kind(fault.kind).needs_memory_group && on_rank(fault);
         });
}

/// Common to the job's processes and a fault's helpers.
void become_part_of_rank(const MemoryGroup* memory) {
  // The keeper sees to this too, but not if it is killed together with the agent.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  if (memory != nullptr) memory->enter();
}

}  // namespace

Rank::Rank(int number, const Launch& job, const Host& host, const fs::path& page_folder,
           Reporter& reporter)
    : number_(number),
      reporter_(&reporter),
      memory_(needs_memory_group(job, number) ? host.make_memory_group() : nullptr),
      limits_(job.limits, number, memory_.get(), host.features(), reporter),
      channel_(page_folder / fmt::format("rank-{}", number)),
      log_(std::move(output_.reader)),
      reports_left_(kMostReports) {
  // The kernel stops a rank at the very allocation that is too much. An enforcer comes later, so
  // the rank waits for it before each step is counted: otherwise the step of its death would vary.
  if (memory_ && host.features().memory_control == MemoryControl::userspace) {
    channel_.page().before_count.state = GateState::armed;
  }
}

void Rank::launch(Command command) {
  command.env["RANK"] = command.env["LOCAL_RANK"] = std::to_string(number_);
  command.env[probe::kPageVariable] = channel_.path();
  command.output = command.errors = output_.writer.get();
  command.before_exec = [this] {
    setsid();
    become_part_of_rank(memory_.get());
    limits_.before_exec();
  };
  trainer_ = &adopt(spawn(command), Role::trainer);
  output_.writer.close();
  limits_.after_launch();
  reporter_->observe(number_, ProcessStart{trainer_->pid(), Role::trainer});
}

const Process& Rank::start_helper(const std::function<int()>& body) {
  return adopt(fork_into([&] {
                 become_part_of_rank(memory_.get());
                 return body();
               }),
               std::nullopt);
}

const Process& Rank::adopt(pid_t pid, std::optional<Role> role) {
  const Process* process = table_.add(pid, role);
  if (process == nullptr) throw Error("cannot follow pid {} of rank {} in /proc", pid, number_);
  if (memory_) memory_->admit(pid);
  return *process;
}

const Process& Rank::process(Role role) const {
  const std::vector<const Process*> found = table_.living(role);
  // Another fault may have just killed one.
  const auto alive = std::ranges::find(found, false, &Process::dying);
  if (alive == found.end()) throw Error("rank {} has no running {}", number_, name_of(role));
  return **alive;
}

void Rank::add_waits(std::vector<pollfd>& waits) const {
  waits.push_back({.fd = channel_.doorbell(), .events = POLLIN});
  waits.push_back({.fd = log_.fd(), .events = POLLIN});
}

void Rank::observe(bool last) {
  // Ends are found first and reported last, so all that a process did comes before its exit.
  table_.look_for_ends();
  take_reports(last);
  if (last) table_.close();
  const std::vector<ProcessExit> exits = table_.take_exits();
  enforce_memory_limit();
  std::vector<Event> events = log_.read(reporter_->congested());
  const bool trainer_ended = !exits.empty() && exits.back().process == Role::trainer;
  if (trainer_ended || last) std::ranges::move(log_.flush(), std::back_inserter(events));
  if (memory_) {
    for (const int64_t kills = memory_->oom_kills(); oom_kills_ < kills; ++oom_kills_) {
      events.emplace_back(OomKill{memory_->limit()});
    }
  }
  events.insert(events.end(), exits.begin(), exits.end());
  report_progress(!events.empty());
  report(std::move(events));
}

void Rank::enforce_memory_limit() {
  if (!memory_) return;
  const bool trainer_waits = page().before_count.state == GateState::reached;
  memory_->enforce();
  if (trainer_waits) page().before_count.release(GateState::armed);
}

void Rank::take_reports(bool last) {
  using Kind = probe::Report::Kind;
  for (const probe::Report& report : channel_.take_reports(last)) {
    if (report.kind == Kind::role) {
      const Role role = enum_from_page<Role>(report.role);
      if (role != Role::trainer && table_.add(report.pid, role) != nullptr) {
        reporter_->observe(number_, ProcessStart{report.pid, role});
      }
    } else if (report.kind == Kind::child_ended) {
      table_.note_end(report.pid, ExitStatus::from_wait(report.code));
    } else if (reporter_->congested() || reports_left_ == 0) {
      ++reports_dropped_;
    } else if (auto event = event_of(report)) {
      --reports_left_;
      // Detectors must know the step of a failed call, and the ceilings above a sample.
      if (report.kind == Kind::failed_call) report_progress(true);
      if (std::holds_alternative<Sample>(*event) && monotonic_now() >= next_ceilings_) {
        report_ceilings();
      }
      reporter_->observe(number_, std::move(*event),
                         std::min(Duration{report.time_us}, monotonic_now()));
    }
  }
  reports_dropped_ += channel_.take_dropped();
  if (reports_dropped_ > 0 && (last || (!reporter_->congested() && reports_left_ > 0))) {
    --reports_left_;
    reporter_->observe(number_, Dropped{"probe reports", std::exchange(reports_dropped_, 0)});
  }
}

void Rank::report_progress(bool now) {
  const Progress progress = channel_.progress();
  const bool due = monotonic_now() >= next_progress_;
  const bool needed = now && progress.step != reported_.step;
  if (progress == reported_ || (!due && !needed)) return;
  reporter_->observe(number_, progress);
  reported_ = progress;
  if (!due) return;
  // Often while the run is young, and then less, so that the journal grows slowly.
  next_progress_ = monotonic_now() + std::clamp<Duration>(reporter_->since_launch() / 50, 10ms, 1s);
  if (const auto sample = progress.step > 0 && trainer_ != nullptr ? sample_of(*trainer_, progress)
                                                                   : std::nullopt) {
    if (monotonic_now() >= next_ceilings_) report_ceilings();
    reporter_->observe(number_, *sample);
  }
}

void Rank::report_ceilings() {
  next_ceilings_ = monotonic_now() + 5s;
  if (const auto ceilings = ceilings_of(*trainer_, memory_.get())) {
    reporter_->observe(number_, *ceilings);
  }
}

void Rank::apply_limits_after_first_step() {
  limits_.after_first_step(*trainer_);
  report_ceilings();
}

void Rank::report(std::vector<Event> events) {
  for (Event& event : events) reporter_->observe(number_, std::move(event));
}

}  // namespace stressrig
