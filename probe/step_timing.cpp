// A rank counts as waiting for the others from the start of its latest collective until that
// collective ends. Earlier collectives overlap with the rank's own work, as DDP's buckets do. If
// the backend does not report completion, the wait is assumed to last until the end of the step.

#include "probe/step_timing.h"

#include <algorithm>

#include "probe/identity.h"
#include "probe/runtime.h"
#include "probe/stressrig_probe.h"

namespace stressrig::probe {
namespace {

/// The step in progress. Only the thread that reports progress touches these.
StepTimes current;
int64_t began_us = 0;
int64_t phase_began_us = 0;
int64_t own_hold_us = 0;
int64_t node_hold_before_us = 0;
int64_t reading_before_us = 0;
int64_t own_time_us = 0;

std::atomic<int64_t> unfinished{0};
/// Some collectives never report completion, and many complete just after their step. So the
/// baseline is the lowest unfinished count over several steps.
std::atomic<int64_t> always_unfinished{0};
std::atomic<int64_t> fewest_unfinished{0};
constexpr int64_t kWindowSteps = 16;
/// More unfinished collectives at the end of a step mean that the backend reports no completion.
constexpr int64_t kMaxUnfinished = 4;
std::atomic<bool> any_ended{false};
std::atomic<bool> backend_reports_ends{false};
std::atomic<int64_t> waiting_since_us{0};
std::atomic<int64_t> waited_us{0};
std::atomic<bool> awaits_transfer{false};

void publish_waiting() {
  const bool waits = awaits_transfer || unfinished > always_unfinished;
  page->timing.waiting = !backend_reports_ends ? StepTiming::Waiting::unknown
                         : waits               ? StepTiming::Waiting::yes
                                               : StepTiming::Waiting::no;
}

void end_wait() {
  if (const int64_t since = waiting_since_us.exchange(0)) waited_us += now_us() - since;
}

}  // namespace

void start_step_clock() {
  current = {};
  began_us = phase_began_us = now_us();
  own_hold_us = waited_us = waiting_since_us = page->timing.collectives = 0;
  node_hold_before_us = node->held_us;
  reading_before_us = page->timing.reading_us;
  publish_waiting();
}

void time_phase(int next) {
  const int64_t now = now_us();
  if (page->phase == STRESSRIG_DATA) current.data_us += now - phase_began_us;
  phase_began_us = now;
  if (awaits_transfer) transfer_wait_ended();  // an exception ended the wait
  // Gloo wakes the trainer before it finishes the collective, and Gloo's thread may be scheduled
  // much later.
  if (next == STRESSRIG_OPTIMIZER && backend_reports_ends) end_wait();
  ++page->timing.moves;
}

void finish_step_clock() {
  time_phase(0);
  end_wait();
  const int64_t peers_hold =
      std::clamp<int64_t>(node->held_us - node_hold_before_us - own_hold_us, 0, waited_us);
  current.trainer = page->trainer;
  current.step = page->step;
  current.total_us = std::max<int64_t>(now_us() - began_us - own_hold_us - peers_hold, 0);
  current.waiting_us = std::min(waited_us - peers_hold, current.total_us);
  current.reading_us = page->timing.reading_us - reading_before_us;
  current.collectives = page->timing.collectives;
  own_time_us = current.total_us - current.waiting_us;
  page->timing.steps[page->timing.written % StepTiming::kSlots] = current;
  ++page->timing.written;

  backend_reports_ends = any_ended && unfinished <= kMaxUnfinished;
  if (current.step % kWindowSteps == 0) always_unfinished = fewest_unfinished.exchange(unfinished);
  start_step_clock();
}

void discount_hold(int64_t from_us, int64_t until_us) {
  own_hold_us += until_us - from_us;
  phase_began_us += until_us - from_us;
  if (waiting_since_us != 0) waiting_since_us = now_us();
  const int64_t counted_until = node->held_until_us;
  if (until_us <= counted_until) return;
  node->held_until_us = until_us;
  node->held_us += until_us - std::max(from_us, counted_until);
}

int64_t last_own_time_us() {
  return own_time_us;
}

void collective_began(int type) {
  ++unfinished;
  if (!has_become_trainer()) return;
  waiting_since_us = now_us();
  page->timing.last_collective = type;
  ++page->timing.collectives;
  ++page->timing.moves;
  publish_waiting();
}

void collective_ended() {
  // Work that collective_began did not count may also finish, so never go below zero.
  int64_t before = unfinished;
  while (before > 0 && !unfinished.compare_exchange_weak(before, before - 1)) {
  }
  fewest_unfinished = std::min(fewest_unfinished.load(), unfinished.load());
  always_unfinished = std::min(always_unfinished.load(), unfinished.load());
  if (!any_ended.exchange(true)) backend_reports_ends = true;
  if (!has_become_trainer()) return;
  if (waiting_since_us != 0) {
    end_wait();
    if (unfinished > always_unfinished) waiting_since_us = now_us();
  }
  publish_waiting();
}

void transfer_wait_began(int type) {
  if (!has_become_trainer()) return;
  if (!any_ended.exchange(true)) backend_reports_ends = true;
  awaits_transfer = true;
  page->timing.last_collective = type;
  ++page->timing.moves;
  publish_waiting();
}

void transfer_wait_ended() {
  if (awaits_transfer.exchange(false)) publish_waiting();
}

void note_loss(double loss) {
  current.loss = loss;
  current.has_loss = true;
}

void note_gradient(int finite) {
  current.bad_gradient = current.bad_gradient || finite == 0;
}

void note_digest(uint64_t digest) {
  current.digest = (current.digest * 31) + digest;  // there may be one for each optimizer
  current.has_digest = true;
}

}  // namespace stressrig::probe
