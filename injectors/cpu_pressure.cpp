// Busy processes compete with the rank for a CPU. The kernel would spread them over all CPUs and
// slow every rank equally. So by default they and the rank are pinned to one CPU.

#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "core/error.h"
#include "injectors/fault.h"

namespace stressrig {
namespace {

/// The fault has fired once the trainer has waited this long for a CPU.
constexpr Duration kMinWait = std::chrono::milliseconds(20);

[[noreturn]] int burn(const cpu_set_t& cpus) {
  prctl(PR_SET_NAME, "co-tenant");
  setsid();  // with autogroups, the kernel divides CPU time by session
  sched_setaffinity(0, sizeof cpus, &cpus);
  for (volatile uint64_t turns = 0;;) turns = turns + 1;
}

cpu_set_t one_of(const cpu_set_t& cpus, int number) {
  cpu_set_t one{};
  int skip = number % CPU_COUNT(&cpus);
  for (size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus) && skip-- == 0) CPU_SET(cpu, &one);
  }
  return one;
}

class CpuPressure : public Fault {
 public:
  explicit CpuPressure(const Injection& injection)
      : target_(injection.target),
        trainer_(&target_->process(Role::trainer)),
        confined_(injection.param("confine") == "true"),
        queued_before_(trainer_->times().queued) {
    if (sched_getaffinity(trainer_->pid(), sizeof allowed_, &allowed_) != 0) {
      throw_errno("cannot read the CPUs of pid {}", trainer_->pid());
    }
    const cpu_set_t cpus = confined_ ? one_of(allowed_, target_->number()) : allowed_;
    for (int64_t i = parse_integer(injection.param("processes")); i > 0; --i) {
      tenants_.push_back(&target_->start_helper([&] { return burn(cpus); }, {}));
    }
    if (confined_) move_rank_to(cpus);
  }

  ~CpuPressure() override {
    for (const Process* tenant : tenants_) tenant->send_signal(SIGKILL);
    if (confined_) move_rank_to(allowed_);
  }

  Effect poll() override {
    waited_ = std::max(waited_, trainer_->times().queued - queued_before_);
    if (waited_ < kMinWait) return {};
    return {.evidence = fmt::format("beside {} busy processes the trainer waited {} for a CPU",
                                    tenants_.size(), rounded_text(waited_))};
  }

 private:
  void move_rank_to(const cpu_set_t& cpus) const {
    for (const Process* process : target_->processes()) {
      for (const pid_t thread : process->threads()) sched_setaffinity(thread, sizeof cpus, &cpus);
    }
  }

  Target* target_;
  const Process* trainer_;
  bool confined_;
  Duration queued_before_;
  Duration waited_{};
  cpu_set_t allowed_{};
  std::vector<const Process*> tenants_;
};

}  // namespace

FaultKind cpu_pressure_kind() {
  return {
      .name = "cpu_pressure",
      .summary = "Starts busy processes that compete with the rank for a CPU.",
      .params = {{.name = "processes",
                  .type = ParamType::integer,
                  .help = "The number of busy processes.",
                  .fallback = "6",
                  .min = 1,
                  .max = 64},
                 {"confine", ParamType::boolean,
                  "Pin them and the rank to one CPU. Otherwise they load the whole machine.",
                  "true"}},
      .roles = {Role::trainer},
      .causes = {Cause::straggler},
      .causes_of =
          [](const PlannedFault& fault) {
            return fault.params.at("confine") == "true" ? std::vector{Cause::straggler}
                                                        : std::vector<Cause>();
          },
      .blind_spot = blind_on_one_rank,
      .steps_to_show = 70,
      .draw =
          [](Rng& rng) { return ParamValues{{"processes", std::to_string(rng.between(5, 8))}}; },
      .mechanism = [](const HostFeatures&, Role) { return Mechanism{"co_tenant"}; },
      .inject = make_fault<CpuPressure>,
  };
}

}  // namespace stressrig
