#pragma once

// A detector is one file that defines a DetectorKind, and one row in catalogue.cpp. It sees
// observations and nothing else, not even a clock, so a stored run gives the same findings again.

#include <functional>
#include <string>
#include <vector>

#include "harness/detect/finding.h"
#include "harness/detect/job_view.h"

namespace stressrig {

/// One observation of one rank, or of the launcher, as one detector meets it.
class Moment {
 public:
  Moment(const std::string& detector, const Observation& observation, const JobView& job,
         std::vector<Finding>& findings, std::vector<Finding>& notices)
      : detector_(&detector),
        observation_(&observation),
        job_(&job),
        rank_(&job.of(observation.rank)),
        findings_(&findings),
        notices_(&notices) {}

  /// The rank, with this observation already applied.
  const RankView& rank() const { return *rank_; }
  const JobView& job() const { return *job_; }
  Duration time() const { return observation_->time; }
  const std::vector<Finding>& findings() const { return *findings_; }

  template <class T>
  const T* event() const {
    return std::get_if<T>(&observation_->event);
  }

  /// Set if a process of the rank has just failed. What the harness ended is never blamed. Where
  /// a wrapper fails because its child was killed, this is the child's ending.
  const Ending* failure() const;

  /// Set if a trainer or launcher has just given up on an error, and printed one.
  const Sighting* fatal_error() const;

  /// Raises an alarm about this rank. The result is valid until the next one.
  Finding& raise(Cause cause, std::string evidence) const;

  /// Like raise, for why the process in `failure()` ended.
  void explain_exit(Cause cause, const std::string& why) const;

  /// Worth showing, but no alarm.
  Finding& notice(Cause cause, std::string evidence) const;

 private:
  Finding make(Cause cause, std::string evidence) const;

  const std::string* detector_;
  const Observation* observation_;
  const JobView* job_;
  const RankView* rank_;
  std::vector<Finding>* findings_;
  std::vector<Finding>* notices_;
};

/// Each rank has its own, which may keep state.
using Detector = std::function<void(const Moment&)>;

struct DetectorKind {
  std::string name;
  std::string summary;
  std::vector<Cause> causes;
  /// Copied for each rank.
  Detector detector;
};

/// Its findings rest on other ranks' words, so any other cause goes before them.
inline constexpr const char* kEarlyExitDetector = "early_exit";

/// A line of a job's output, fit to stand in evidence.
std::string quote(const std::string& line);

}  // namespace stressrig
