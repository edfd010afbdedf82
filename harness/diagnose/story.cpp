#include "harness/diagnose/story.h"

#include <algorithm>
#include <csignal>
#include <tuple>

#include "harness/diagnose/signatures/symptoms.h"

namespace stressrig {
namespace {

/// A trainer that goes on this far after another of its processes died has survived that.
constexpr int64_t kStepsOfSurvival = 50;
/// A preempted trainer may go on until its scheduler's patience ends.
constexpr Duration kLongestGrace = std::chrono::minutes(15);

/// Lower goes first: what others do to a process cannot be its reaction to a peer's death.
int tier_of(const Finding& finding) {
  const Cause cause = finding.cause;
  if (cause == Cause::host_oom || cause == Cause::process_killed || cause == Cause::hangup ||
      cause == Cause::preemption) {
    return 0;
  }
  if (finding.kind == FindingKind::early_exit) return 3;
  return cause == Cause::ipc_broken ? 2 : 1;
}

/// Slowness ends no job, and what else lasts is for add_origins to judge.
bool is_of_an_error(const Finding& finding) {
  return finding.cause != Cause::straggler && finding.cause != Cause::silent_corruption &&
         finding.kind != FindingKind::slow_storage && !is_standstill(finding.kind);
}

bool leads_to(const Finding& earlier, const Finding& fatal, int64_t step, const RankView& rank) {
  if (&earlier == &fatal || earlier.explains_exit) return false;
  if (!earlier.forecast) {
    const bool prefetched =
        earlier.process == Role::loader_worker && step <= earlier.step + kMostPrefetched;
    return fatal.cause == Cause::app_error && is_of_an_error(earlier) &&
           (prefetched || shortly_before(earlier.step, step));
  }
  const bool ran_out =
      static_cast<double>(step) >= static_cast<double>(earlier.forecast->step) * kForecastShare;
  // Python has an exception of its own for a lack of memory, so any other one is not that.
  const bool other_exception =
      earlier.cause == Cause::memory_leak && rank.quitting && rank.quitting->error;
  const bool unspecific =
      (fatal.cause == Cause::process_crash || fatal.cause == Cause::app_error) &&
      !other_exception && !outlived(earlier, rank);
  const Cause exhaustion = earlier.cause == Cause::memory_leak ? Cause::host_oom : earlier.cause;
  const bool on_gpu = earlier.cause == Cause::memory_leak && fatal.cause == Cause::device_oom;
  return ran_out &&
         (fatal.cause == exhaustion || on_gpu || (unspecific && fatal.process == Role::trainer));
}

/// Findings that account for the end of one of the rank's processes, in order.
std::vector<const Finding*> fatal_findings(const std::vector<const Finding*>& own,
                                           const RankView& rank) {
  const Ending* trainer = rank.trainer_ending();
  const Sighting* words =
      trainer != nullptr && trainer->is_error_exit() ? rank.last_words() : nullptr;
  std::vector<const Finding*> fatal;
  std::ranges::copy_if(own, std::back_inserter(fatal), [&](const Finding* finding) {
    const bool in_grace = finding->cause == Cause::preemption && trainer != nullptr &&
                          trainer->time < finding->time + kLongestGrace;
    if (finding->explains_exit && !in_grace &&
        rank.progress.step > finding->step + kStepsOfSurvival) {
      return false;
    }
    return finding->explains_exit ||
           (words != nullptr && !finding->forecast && is_of_an_error(*finding) &&
            cause_behind(words->symptom) == finding->cause);
  });
  return fatal;
}

std::optional<Story> story_of(std::optional<int> number, const RankView& rank,
                              const std::vector<Finding>& findings) {
  std::vector<const Finding*> own;
  for (const Finding& finding : findings) {
    if (finding.rank == number && finding.kind != FindingKind::scheduler_end)
      own.push_back(&finding);
  }
  const std::vector<const Finding*> fatal = fatal_findings(own, rank);
  if (fatal.empty()) return std::nullopt;
  const auto is_broken_link = [](const Finding* finding) {
    return finding->cause == Cause::ipc_broken;
  };
  const Finding* first = *std::ranges::min_element(fatal, {}, is_broken_link);

  // However a rank dies after complaining of a peer, it was not the first.
  const Sighting* words = rank.last_words();
  if (rank.lost_a_peer() && words->time <= first->time && first->process == Role::trainer) {
    return std::nullopt;
  }

  const Ending* trainer = rank.trainer_ending();
  Story story{.fatal = first,
              .failed_at = first->explains_exit ? first->time : trainer->time,
              .step = first->explains_exit ? first->step : trainer->step};
  if (rank.quitting) story.failed_at = std::min(story.failed_at, rank.quitting->time);
  std::ranges::copy_if(own, std::back_inserter(story.chain), [&](const Finding* finding) {
    return leads_to(*finding, *first, story.step, rank);
  });
  story.chain.push_back(first);
  if (const auto link = std::ranges::find_if(fatal, is_broken_link);
      link != fatal.end() && *link != first) {
    story.chain.push_back(*link);
  }
  return story;
}

/// SIGPIPE does not say whose end was closed. Where a peer has just failed, it was the peer's.
void drop_writes_to_the_dead(std::vector<Story>& stories, const JobView& view) {
  const auto unexplained = [&](const Story& story) {
    return story.fatal->cause == Cause::ipc_broken && died_of_sigpipe(view.of(story.fatal->rank));
  };
  const std::vector<Story> all = stories;
  std::erase_if(stories, [&](const Story& story) {
    return unexplained(story) && std::ranges::any_of(all, [&](const Story& other) {
             return !unexplained(other) && other.failed_at <= story.failed_at + kSameMoment;
           });
  });
}

}  // namespace

bool died_of_sigpipe(const RankView& rank) {
  const Ending* trainer = rank.trainer_ending();
  return trainer != nullptr && trainer->exit.status.signal == Signal{SIGPIPE};
}

std::vector<Story> stories_in(const Analysis& analysis) {
  std::vector<Story> stories;
  const auto add = [&](std::optional<int> number, const RankView& rank) {
    if (auto story = story_of(number, rank, analysis.findings())) {
      stories.push_back(std::move(*story));
    }
  };
  for (const auto& [number, rank] : analysis.view().ranks()) add(number, rank);
  add(std::nullopt, analysis.view().launcher());
  drop_writes_to_the_dead(stories, analysis.view());
  return stories;
}

const Story& first_of(const std::vector<Story>& stories) {
  const Duration earliest = std::ranges::min(stories, {}, &Story::failed_at).failed_at;
  return *std::ranges::min_element(stories, {}, [&](const Story& story) {
    return std::tuple(story.failed_at > earliest + kSameMoment, tier_of(*story.fatal), story.step,
                      story.fatal->rank);
  });
}

}  // namespace stressrig
