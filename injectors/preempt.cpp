#include <fmt/format.h>

#include <csignal>

#include "core/error.h"
#include "injectors/signal_fault.h"

namespace stressrig {
namespace {

class Preempt : public Fault {
 public:
  explicit Preempt(const Injection& injection)
      : target_(injection.target),
        grace_(parse_duration(injection.param("grace"))),
        leader_(&target_->process(injection.plan->process)),
        whole_rank_(injection.plan->process == Role::trainer) {
    const std::vector<const Process*> all = victims();
    count_ = all.size();
    // Keep the processes stopped until each has its SIGTERM, so that none can first react to the
    // death of another.
    for (const int signal : {SIGSTOP, SIGTERM, SIGCONT}) {
      for (const Process* process : all) process->send_signal(signal);
    }
  }

  Effect poll() override {
    if (!forced_ && monotonic_now() >= sent_at_ + grace_ && !leader_->dying()) {
      forced_ = true;
      for (const Process* process : victims()) process->send_signal(SIGKILL);
    }
    return {.evidence =
                fmt::format("sent SIGTERM to pid {}{}{}", leader_->pid(),
                            count_ > 1 ? fmt::format(" and {} more of its rank", count_ - 1) : "",
                            forced_ ? ", and SIGKILL after " + exact_text(grace_) : "")};
  }

 private:
  std::vector<const Process*> victims() const {
    return whole_rank_ ? target_->processes() : std::vector{leader_};
  }

  Target* target_;
  Duration grace_;
  const Process* leader_;
  bool whole_rank_;
  size_t count_ = 0;
  Duration sent_at_ = monotonic_now();
  bool forced_ = false;
};

}  // namespace

FaultKind preempt_kind() {
  return {
      .name = "preempt",
      .summary = "Sends SIGTERM to all of the rank's processes, then SIGKILL, as a scheduler does.",
      .params = {{"grace", ParamType::duration, "The time from SIGTERM to SIGKILL.", "30s"}},
      .roles = {Role::trainer, Role::launcher},
      .causes = {Cause::preemption, Cause::process_killed},
      // A launcher is a single process, so preempting it looks like any other kill.
      .causes_of =
          [](const PlannedFault& fault) {
            return std::vector{fault.process == Role::launcher ? Cause::process_killed
                                                               : Cause::preemption};
          },
      .effects = {Cause::ipc_broken, Cause::process_killed},
      .momentary = true,
      .draw =
          [](Rng& rng) { return ParamValues{{"grace", fmt::format("{}s", rng.between(1, 3))}}; },
      .mechanism = signal_mechanism,
      .inject = make_fault<Preempt>,
  };
}

}  // namespace stressrig
