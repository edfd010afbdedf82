#include "harness/commands/run/supervisor.h"

#include <algorithm>

#include "core/error.h"

namespace stressrig {
namespace {

constexpr Duration kMaxBackoff = std::chrono::hours(1);

}  // namespace

void Supervisor::see(const Observation& observation) {
  latest_ = std::max(latest_, observation.time);
  if (observation.attempt > attempt_ && state_ == State::restarting) state_ = State::running;
  attempt_ = std::max(attempt_, observation.attempt);
  // A new trainer that replaces a failed one means that the job has restarted itself.
  if (const auto* start = std::get_if<ProcessStart>(&observation.event);
      start != nullptr && start->process == Role::trainer &&
      ended_ranks_.erase(observation.rank) > 0) {
    grace_began_.reset();
  }
  if (std::holds_alternative<NodeSilent>(observation.event)) {
    silent_nodes_.insert(observation.node);
    grace_began_ = grace_began_.value_or(monotonic_now());
  } else if (is_from_the_node(observation.event) && silent_nodes_.erase(observation.node) > 0 &&
             silent_nodes_.empty() && ended_ranks_.empty()) {
    grace_began_.reset();
  }
  const auto* exit = std::get_if<ProcessExit>(&observation.event);
  // The survivor grace period starts when a rank fails or a node goes silent. Each later trainer
  // exit restarts the period.
  if (exit != nullptr && exit->process == Role::trainer && observation.attempt == attempt_ &&
      (grace_began_ || exit->status.failed())) {
    grace_began_ = monotonic_now();
    ended_ranks_.insert(observation.rank);
  }
}

void Supervisor::attempt_ended(const History& history, bool all_there) {
  if (state_ == State::stopped) return;
  state_ = State::ended;
  if (history.latest_outcome() == Outcome::completed || !may_restart() || !all_there) return;
  const Duration backoff = plan_->restart.value_or(RestartPlan{}).backoff *
                           (int64_t{1} << std::min<int64_t>(restarts_, 24));
  restart_at_ = monotonic_now() + std::min(backoff, kMaxBackoff);
}

Restart Supervisor::restart() {
  state_ = State::restarting;
  restart_at_.reset();
  grace_began_.reset();
  ended_ranks_.clear();
  silent_nodes_.clear();
  ++restarts_;
  return {{kRestart, fmt::format("started the job again ({} of at most {})", restarts_,
                                 plan_->restart.value_or(RestartPlan{}).most)},
          attempt_ + 1};
}

bool Supervisor::is_out_of_time(const History& history) const {
  const auto& stuck = history.stuck_since;
  return (plan_->timeout && history.duration >= *plan_->timeout) ||
         (state_ == State::running && stuck && plan_->hang_grace &&
          history.duration >= *stuck + *plan_->hang_grace);
}

bool Supervisor::is_alarming(const WatchdogPlan& watchdog, const Finding& finding,
                             const Analysis& attempt) const {
  const bool named =
      watchdog.detector ? finding.detector == *watchdog.detector : is_standstill(finding.kind);
  if (!named || finding.attempt != attempt_ ||
      watchdog.cause.value_or(finding.cause) != finding.cause) {
    return false;
  }
  if (finding.cause == Cause::straggler && latest_ < finding.time + kMinStraggling) {
    return false;
  }
  // Some findings arrive only as a rank finishes successfully, when a restart would be wasted.
  const auto& ranks = attempt.view().ranks();
  const auto rank = finding.rank ? ranks.find(*finding.rank) : ranks.end();
  const ExitRecord* exit_record = rank != ranks.end() ? rank->second.trainer_exit() : nullptr;
  return exit_record == nullptr || exit_record->exit.status.failed() || finding.explains_exit;
}

std::optional<EndAttempt> Supervisor::watch(const Analysis& attempt,
                                            const std::vector<Finding>& external_findings) const {
  for (const WatchdogPlan& watchdog : plan_->watchdogs) {
    // With no restart left, the job is better off running on than saving and exiting.
    if (watchdog.warning && !may_restart()) continue;
    for (const std::vector<Finding>* findings : {&attempt.findings(), &external_findings}) {
      const auto found = std::ranges::find_if(*findings, [&](const Finding& finding) {
        return is_alarming(watchdog, finding, attempt);
      });
      if (found == findings->end()) continue;
      const std::optional<Signal> warning = watchdog.warning;
      const std::string what =
          fmt::format("{}, as the detector {} found {} on {}",
                      warning ? fmt::format("sent the trainers {} to save", signal_name(*warning))
                              : "ended the job",
                      printable(found->detector), name_of(found->cause), name_subject(*found));
      return EndAttempt{Action{kWatchdog, what,
                               FindingRef{found->detector, found->cause, found->rank, found->time}},
                        watchdog.warning, watchdog.grace};
    }
  }
  return std::nullopt;
}

std::optional<Message> Supervisor::order(History& history,
                                         const std::vector<Finding>& external_findings) {
  if (state_ == State::stopped) return std::nullopt;
  const bool is_over = state_ == State::ended && !restart_at_;
  if (history.aborted || is_over || is_out_of_time(history)) {
    history.timed_out = !history.aborted && !is_over;
    state_ = State::stopped;
    return Stop{};
  }
  if (restart_at_ && monotonic_now() >= *restart_at_) return restart();
  if (state_ != State::running) return std::nullopt;
  std::optional<EndAttempt> end = watch(*history.attempts().back(), external_findings);
  if (!end && grace_began_ && plan_->survivor_grace &&
      monotonic_now() >= *grace_began_ + *plan_->survivor_grace) {
    end.emplace();
  }
  if (!end) return std::nullopt;
  state_ = State::ending;
  return *end;
}

}  // namespace stressrig
