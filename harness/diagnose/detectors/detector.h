#pragma once

// A detector is one file that defines a DetectorSpec, and one row in catalogue.cpp. It sees
// observations and nothing else, not even a clock, so a stored run gives the same findings again.

#include <functional>
#include <string>
#include <vector>

#include "harness/diagnose/detectors/job_view.h"
#include "harness/model/detector_settings.h"
#include "harness/model/finding.h"

namespace stressrig {

struct DetectorSpec;

/// One observation of one rank, or of the launcher, as one detector meets it.
class DetectorContext {
 public:
  DetectorContext(const DetectorSpec& detector, const Observation& observation, const JobView& job,
                  const DetectorSettings& settings, std::vector<Finding>& findings,
                  std::vector<Finding>& notices)
      : detector_(&detector),
        observation_(&observation),
        job_(&job),
        settings_(&settings),
        rank_(&job.of(observation.rank)),
        findings_(&findings),
        notices_(&notices) {}

  /// The rank, with this observation already applied.
  const RankView& rank() const { return *rank_; }
  const JobView& job() const { return *job_; }
  std::optional<int> number() const { return observation_->rank; }
  const std::string& node() const { return observation_->node; }
  const DetectorSettings& settings() const { return *settings_; }
  Duration time() const { return observation_->time; }
  const std::vector<Finding>& findings() const { return *findings_; }

  template <class T>
  const T* event() const {
    return std::get_if<T>(&observation_->event);
  }

  /// Set if a process of the rank has just failed. What the harness ended is never blamed. Where
  /// a wrapper fails because its child was killed, this is the child's ending.
  const ExitRecord* failure() const;

  /// Set if a trainer or launcher has just given up on an error, and printed one.
  const LogMatch* fatal_error() const;

  /// Raises an alarm about this rank. The result is valid until the next one.
  Finding& raise(Cause cause, std::string evidence) const;

  /// About another rank, or with none about the whole job.
  Finding& raise(std::optional<int> rank, Cause cause, std::string evidence) const;
  /// Like raise, for why the process in `failure()` ended.
  void explain_exit(Cause cause, const std::string& why) const;

  /// Worth showing, but no alarm.
  Finding& notice(Cause cause, std::string evidence) const;
  Finding& notice(std::optional<int> rank, Cause cause, std::string evidence) const;
  /// Takes back findings that later evidence has put in another light.
  void withdraw(const std::function<bool(const Finding&)>& which) const {
    std::erase_if(*findings_, which);
  }

 private:
  Finding make(std::optional<int> rank, Cause cause, std::string evidence) const;

  const DetectorSpec* detector_;
  const Observation* observation_;
  const JobView* job_;
  const DetectorSettings* settings_;
  const RankView* rank_;
  std::vector<Finding>* findings_;
  std::vector<Finding>* notices_;
};

/// It may keep state.
using Detector = std::function<void(const DetectorContext&)>;

struct DetectorSpec {
  std::string name;
  std::string summary;
  std::vector<Cause> causes;
  /// Copied for each rank; or once, if it compares ranks.
  Detector detector;
  bool whole_job = false;
  FindingKind kind = FindingKind::ordinary;
};

/// A finding of a straggler that is slow for less than this is taken back.
inline constexpr Duration kMinStraggling = std::chrono::seconds(1);

/// A line of a job's output, fit to stand in evidence.
std::string quote(const std::string& line);

}  // namespace stressrig
