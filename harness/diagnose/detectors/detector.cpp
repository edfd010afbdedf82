#include "harness/diagnose/detectors/detector.h"

#include <fmt/format.h>

#include <csignal>
#include <ranges>

#include "core/secrets/secrets.h"

namespace stressrig {

namespace {

constexpr Duration kLongestReaction = std::chrono::seconds(5);

/// The child whose death by a signal `parent` passes on, if there is one.
const Ending* killed_child(const RankView& rank, const Ending& parent) {
  if (!parent.is_error_exit()) {
    return nullptr;
  }
  for (const Ending& ending : std::views::reverse(rank.endings)) {
    if (parent.time - ending.time > kLongestReaction) break;
    const auto& signal = ending.exit.status.signal;
    if (ending.exit.process != Role::child || !signal) continue;
    const bool from_outside = !ending.exit.signalled_by && signal->number != SIGPIPE;
    if (parent.exit.status.code == 128 + signal->number ||
        (from_outside && rank.last_words() == nullptr)) {
      return &ending;
    }
  }
  return nullptr;
}

}  // namespace

const Ending* Moment::failure() const {
  if (event<ProcessExit>() == nullptr || !rank_->endings.back().is_failure()) return nullptr;
  const Ending* child = killed_child(*rank_, rank_->endings.back());
  if (child == nullptr) return &rank_->endings.back();
  // An OOM kill was a failure in its own right, and has been explained.
  return child->oom ? nullptr : child;
}

const Sighting* Moment::fatal_error() const {
  const Ending* ending = failure();
  const bool leads = ending != nullptr && (ending->exit.process == Role::trainer ||
                                           ending->exit.process == Role::launcher);
  return leads && ending->is_error_exit() ? rank_->last_words() : nullptr;
}

Finding Moment::make(std::optional<int> rank, Cause cause, std::string evidence) const {
  return {
      .detector = detector_->name,
      .cause = cause,
      .rank = rank,
      .time = observation_->time,
      .step = (rank ? job_->of(rank) : *rank_).progress.step,
      .evidence = std::move(evidence),
      .attempt = observation_->attempt,
      .node = rank && job_->nodes().several() ? std::optional(job_->of(rank).node) : std::nullopt,
      .kind = detector_->kind};
}

Finding& Moment::raise(Cause cause, std::string evidence) const {
  return raise(number(), cause, std::move(evidence));
}

Finding& Moment::raise(std::optional<int> rank, Cause cause, std::string evidence) const {
  return findings_->emplace_back(make(rank, cause, std::move(evidence)));
}

void Moment::explain_exit(Cause cause, const std::string& why) const {
  const Ending* failed = failure();
  const ProcessExit& exit = (failed != nullptr ? *failed : rank_->endings.back()).exit;
  const std::string program = exit.program.empty() ? "" : " " + quote(exit.program);
  // What ended it on its way out is beside the point.
  const bool cut_short = failed != nullptr && failed->raised && !exit.status.code;
  Finding& finding =
      raise(cause, fmt::format("the {}{} (pid {}) {}{}", name_of(exit.process), program, exit.pid,
                               cut_short ? "began to exit" : exit.status.describe(), why));
  finding.process = exit.process;
  finding.explains_exit = true;
  if (job_->nodes().several()) finding.node = node();
}

Finding& Moment::notice(Cause cause, std::string evidence) const {
  return notice(number(), cause, std::move(evidence));
}

Finding& Moment::notice(std::optional<int> rank, Cause cause, std::string evidence) const {
  return notices_->emplace_back(make(rank, cause, std::move(evidence)));
}

std::string quote(const std::string& line) {
  return '"' + printable(hidden(line), 300) + '"';
}

}  // namespace stressrig
