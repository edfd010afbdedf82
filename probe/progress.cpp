// The calls of stressrig_probe.h: publishing progress, and stopping at gates.

#include <algorithm>
#include <bit>
#include <ctime>

#include "probe/cut_connections.h"
#include "probe/identity.h"
#include "probe/leak.h"
#include "probe/own_usage.h"
#include "probe/runtime.h"
#include "probe/stressrig_probe.h"

namespace stressrig::probe {
namespace {

/// Long enough to fill a large memory limit. After it the agent reports the fault as not landed.
constexpr int64_t kLongestWaitUs = 120'000'000;
constexpr int kBetweenSteps = 0;

/// For a job that gave no way of its own. Does nothing unless this thread already uses a GPU.
void synchronise_cuda() {
  const KeepErrno keep;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return;
  if (void* call = dlsym(driver, "cuCtxSynchronize")) reinterpret_cast<int (*)()>(call)();
  dlclose(driver);
}

std::atomic<void (*)()> synchronise_device{synchronise_cuda};

void wait_at(Gate& gate) {
  const KeepErrno keep;
  auto expected = Gate::State::armed;
  if (!gate.state.compare_exchange_strong(expected, Gate::State::reached)) return;
  ring_doorbell();
  const int64_t deadline = now_us() + kLongestWaitUs;
  while (gate.state == Gate::State::reached) {
    cut_connections_if_wanted();
    if (now_us() > deadline) {
      expected = Gate::State::reached;
      gate.state.compare_exchange_strong(expected, Gate::State::expired);
      return;
    }
    const timespec nap{.tv_nsec = 5'000'000};
    syscall(SYS_futex, &gate.state, FUTEX_WAIT, Gate::State::reached, &nap, nullptr, 0);
  }
}

void enter(int phase) {
  page->phase.store(phase, std::memory_order_relaxed);
  cut_connections_if_wanted();
  const size_t count = std::min<size_t>(page->gate_count, page->gates.size());
  for (size_t i = 0; i < count; ++i) {
    Gate& gate = page->gates[i];
    if (gate.state == Gate::State::armed && gate.phase == phase && page->step >= gate.step &&
        page->epoch >= gate.epoch) {
      if (const auto synchronise = synchronise_device.load()) synchronise();
      wait_at(gate);
    }
  }
}

void on_role(int new_role) {
  role = new_role;
  if (new_role == STRESSRIG_TRAINER) {
    is_trainer();
  } else if (node != nullptr) {
    announce(new_report(Report::Kind::role));
  }
}

void on_note(const char* key, const char* value) {
  if (node == nullptr) return;
  Report report = new_report(Report::Kind::note);
  report.name.assign(key);
  report.text.assign(value);
  send(report);
}

void on_quit(const char* error) {
  if (node == nullptr) return;
  Report report = new_report(Report::Kind::quit);
  report.text.assign(error != nullptr ? error : "");
  announce(report);
}

void on_sync(void (*synchronise)()) {
  synchronise_device = synchronise;
}

void on_begin(int64_t planned_steps) {
  if (!is_trainer()) return;
  page->planned_steps = planned_steps;
  enter(kBetweenSteps);
}

void on_phase(int phase) {
  if (is_trainer()) enter(phase);
}

/// Sixteen steps in each doubling, which is 270 of a million: all others make no system call.
bool worth_a_sample(uint64_t step) {
  return step % std::max<uint64_t>(std::bit_floor(step) / 16, 1) == 0;
}

void on_step() {
  if (!is_trainer()) return;
  if (page->before_count.state == Gate::State::armed) wait_at(page->before_count);
  if (worth_a_sample(static_cast<uint64_t>(++page->step))) report_own_usage(Report::Kind::step_end);
  enter(kBetweenSteps);
  leak_after(LeakRule::Period::step);
}

void on_resume(int64_t steps, int64_t epochs) {
  if (!is_trainer()) return;
  page->step = steps;
  page->epoch = epochs;
}

void on_epoch() {
  if (!is_trainer()) return;
  ++page->epoch;
  report_own_usage(Report::Kind::epoch_end);
  enter(kBetweenSteps);
  leak_after(LeakRule::Period::epoch);
}

}  // namespace
}  // namespace stressrig::probe

STRESSRIG_EXPORT const stressrig_probe_calls stressrig_probe_v1 = {
    .role = stressrig::probe::on_role,
    .note = stressrig::probe::on_note,
    .on_sync = stressrig::probe::on_sync,
    .begin = stressrig::probe::on_begin,
    .phase = stressrig::probe::on_phase,
    .step = stressrig::probe::on_step,
    .epoch = stressrig::probe::on_epoch,
    .rank = stressrig::probe::claim_rank,
    .resume = stressrig::probe::on_resume,
    .quit = stressrig::probe::on_quit,
};
