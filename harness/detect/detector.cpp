#include "harness/detect/detector.h"

#include <fmt/format.h>

namespace stressrig {

const Ending* Moment::failure() const {
  return event<ProcessExit>() != nullptr && rank_->endings.back().is_failure()
             ? &rank_->endings.back()
             : nullptr;
}

const Sighting* Moment::fatal_error() const {
  const Ending* ending = failure();
  return ending != nullptr && ending->exit.process == Role::trainer && ending->is_error_exit()
             ? rank_->last_words()
             : nullptr;
}

Finding Moment::make(Cause cause, std::string evidence) const {
  return {.detector = *detector_,
          .cause = cause,
          .rank = observation_->rank.value_or(0),
          .time = observation_->time,
          .step = rank_->progress.step,
          .evidence = std::move(evidence)};
}

Finding& Moment::raise(Cause cause, std::string evidence) const {
  return findings_->emplace_back(make(cause, std::move(evidence)));
}

void Moment::explain_exit(Cause cause, const std::string& why) const {
  const ProcessExit& exit = rank_->endings.back().exit;
  Finding& finding = raise(cause, fmt::format("the {} (pid {}) {}{}", name_of(exit.process),
                                              exit.pid, exit.status.describe(), why));
  finding.process = exit.process;
  finding.explains_exit = true;
}

Finding& Moment::notice(Cause cause, std::string evidence) const {
  return notices_->emplace_back(make(cause, std::move(evidence)));
}

std::string quote(const std::string& line) {
  return '"' + printable(line, 300) + '"';
}

}  // namespace stressrig
