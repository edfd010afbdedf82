#include "harness/commands/evaluate/baseline/changes.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace stressrig {
namespace {

class Changes {
 public:
  explicit Changes(const Tolerance& tolerance) : tolerance_(&tolerance) {}

  /// `subject` starts a sentence: "The cause".
  void word(const std::string& key, const std::string& subject,
            const std::optional<std::string>& before, const std::optional<std::string>& after,
            ChangeKind turn = ChangeKind::different) {
    if (before == after) return;
    const std::string was = printable(before.value_or("none"));
    const std::string is = printable(after.value_or("none"));
    all.push_back({key, turn, was, is, fmt::format("{} was {}, and is now {}.", subject, was, is)});
  }

  void time(const std::string& key, const std::string& subject, std::optional<Duration> before,
            std::optional<Duration> after) {
    if (!before || !after) return;
    const auto most = [&](Duration time) {
      return std::chrono::duration_cast<Duration>(time * tolerance_->factor) + tolerance_->slack;
    };
    if (*after <= most(*before) && *before <= most(*after)) return;
    word(key, subject, rounded_text(*before), rounded_text(*after),
         after > before ? ChangeKind::worse : ChangeKind::better);
    if (after > before) allow(rounded_text(most(*before)));
  }

  void count(const std::string& key, const std::string& subject, std::optional<int64_t> before,
             std::optional<int64_t> after, int64_t slack) {
    if (!before || !after || std::abs(*after - *before) <= slack) return;
    // A negative count of lost steps means that the job skipped steps.
    const bool worse = after > before || *after < 0;
    word(key, subject, std::to_string(*before), std::to_string(*after),
         worse ? ChangeKind::worse : ChangeKind::better);
    if (after > before && slack > 0) allow(std::to_string(*before + slack));
  }

  std::vector<Change> all;

 private:
  void allow(const std::string& most) {
    if (!all.empty()) all.back().sentence += fmt::format(" The tolerance allows up to {}.", most);
  }

  const Tolerance* tolerance_;
};

void compare_failures(const Baseline& before, const Baseline& after, Changes& changes) {
  if (before.fingerprint == after.fingerprint) return;
  const auto listed = [](const Baseline& each) {
    return each.faults.empty() ? std::nullopt : std::optional(join(each.faults, "; "));
  };
  const size_t known = changes.all.size();
  changes.word("outcome", "The job's outcome", before.outcome, after.outcome);
  changes.word("faults", "The injection", listed(before), listed(after));
  changes.word("cause", "The cause", before.cause, after.cause);
  changes.word("culprit", "The culprit", before.culprit, after.culprit);
  changes.word("exit", "The culprit's exit", before.exit, after.exit);
  changes.word("symptom", "The culprit's first symptom", before.symptom, after.symptom);
  if (changes.all.size() == known) {
    changes.word("fingerprint", "The fingerprint", before.fingerprint, after.fingerprint);
  }
}

void compare_detection(const Baseline& before, const Baseline& after, Changes& changes) {
  if (before.cause == after.cause) {
    changes.time("detection", "The time to the diagnosis", before.detection, after.detection);
  }
  auto names = before.detectors;
  names.insert(after.detectors.begin(), after.detectors.end());
  for (const auto& [name, unused] : names) {
    const bool found = before.detectors.contains(name);
    const bool finds = after.detectors.contains(name);
    const std::string key = "detectors." + name;
    if (found && finds) {
      changes.time(key, "The time to a finding by " + printable(name), before.detectors.at(name),
                   after.detectors.at(name));
    } else {
      // In a healthy run a new finding is a false alarm.
      changes.word(key, "The answer of " + printable(name), found ? "a finding" : "silence",
                   finds ? "a finding" : "silence",
                   finds == after.cause.has_value() ? ChangeKind::better : ChangeKind::worse);
    }
  }
}

void compare_recovery(const Recovery& before, const Recovery& after, int64_t steps,
                      Changes& changes) {
  changes.count("recovery.restarts", "The number of restarts", before.restarts, after.restarts, 0);
  changes.count("recovery.lost_steps", "The number of lost steps", before.lost_steps,
                after.lost_steps, steps);
  // Total steps are compared when lost steps are unknown. A lower total may mean skipped steps, so
  // it does not count as better.
  if (before.steps && after.steps && std::abs(*after.steps - *before.steps) > steps) {
    changes.word("recovery.steps", "The number of steps over all attempts",
                 std::to_string(*before.steps), std::to_string(*after.steps),
                 after.steps > before.steps ? ChangeKind::worse : ChangeKind::different);
  }
  changes.time("recovery.downtime", "The downtime", before.downtime, after.downtime);
  const auto told = [](std::optional<bool> same) {
    return !same ? "not compared" : *same ? "the twin's" : "not the twin's";
  };
  changes.word("recovery.same_result", "The result", told(before.same_result),
               told(after.same_result),
               before.same_result == true  ? ChangeKind::worse
               : after.same_result == true ? ChangeKind::better
                                           : ChangeKind::noted);
  if (before.lost_steps.has_value() != after.lost_steps.has_value()) {
    changes.word("recovery.lost_steps", "The number of lost steps",
                 before.lost_steps ? "known" : "unknown", after.lost_steps ? "known" : "unknown",
                 before.lost_steps ? ChangeKind::worse : ChangeKind::noted);
  }
}

}  // namespace

std::vector<Change> changes_between(const Baseline& before, const Baseline& after,
                                    const Tolerance& tolerance) {
  Changes changes(tolerance);
  compare_failures(before, after, changes);
  compare_detection(before, after, changes);
  if (before.outcome == after.outcome) {
    compare_recovery(before.recovery.value_or(Recovery{}), after.recovery.value_or(Recovery{}),
                     tolerance.steps, changes);
  }
  changes.word("verdict", "The verdict", before.verdict, after.verdict,
               after.verdict == "pass" ? ChangeKind::better : ChangeKind::worse);
  changes.word("stack", "The stack", before.stack, after.stack, ChangeKind::noted);
  return changes.all;
}

}  // namespace stressrig
