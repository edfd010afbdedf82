#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/observation.h"

namespace stressrig {

/// A line in which a rank printed a symptom.
struct Sighting {
  Symptom symptom;
  std::string line;
  Duration time;
  int64_t step;
};

struct Ending {
  ProcessExit exit;
  Duration time;
  int64_t step;
  /// The kill that its memory group counted just before.
  std::optional<OomKill> oom;

  /// It failed, and not at the harness's hand.
  bool is_failure() const { return exit.status.failed() && !exit.ended_by_harness; }

  /// It gave up on an error of its own accord, by exit code or abort.
  bool is_error_exit() const;
};

struct RankView {
  std::string node;
  Progress progress;
  Ceilings ceilings;
  std::map<std::string, std::string> notes;
  /// The first sighting of each symptom, in order.
  std::vector<Sighting> symptoms;
  std::string last_line;
  std::vector<Ending> endings;

  const Ending* trainer_ending() const;

  /// The error that the rank was failing with, if it printed one in its last steps. A broken
  /// loader connection counts only where there is nothing else.
  const Sighting* last_words() const;

  /// The latest sighting of each symptom, in order.
  std::vector<Sighting> recent;
  /// Kills that no death has accounted for yet.
  std::vector<std::pair<Duration, OomKill>> unclaimed_kills;
};

/// Whether something at `step` is close enough before `later` to be the reason for it. Loaders work
/// a few steps ahead.
bool shortly_before(int64_t step, int64_t later);

/// The state of a job, folded from its observations. All detectors share it.
class JobView {
 public:
  void update(const Observation& observation);

  const std::map<int, RankView>& ranks() const { return ranks_; }

  /// What the lowest rank that said so says about `key`.
  std::optional<std::string> note(const std::string& key) const;

 private:
  std::map<int, RankView> ranks_;
};

}  // namespace stressrig
