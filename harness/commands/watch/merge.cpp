#include "harness/commands/watch/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "harness/diagnose/detectors/job_view.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr size_t kStepsCompared = 50;
/// A recorder sees a step's end up to 250 ms late.
constexpr Duration kMinCorrection = 500ms;
/// A recorder writes every second, but a shared file system may take a minute to show the writes.
constexpr Duration kSilenceAfterFailure = 3s;
constexpr Duration kSilenceOtherwise = 90s;

/// The facts about a part that merging needs.
struct PartSummary {
  PartJournal* part;
  Duration end{};
  int attempts = 1;
  /// Maps each rank to true if the process has confirmed the rank, or to false if it is a guess.
  std::map<int, bool> ranks;
  /// The end times of the latest steps with collectives, keyed by attempt and step.
  std::map<std::pair<int, int64_t>, Duration> steps;
  bool failed = false;
  /// How many earlier parts ran the same task or ranks.
  int generation = 0;
};

PartSummary summarize_part(PartJournal& part) {
  PartSummary summary{&part};
  std::map<int, JobView> views;
  for (const Observation& observation : part.observations) {
    views[observation.attempt].update(observation);
    summary.end = std::max(summary.end, observation.time);
    summary.attempts = std::max(summary.attempts, observation.attempt);
    if (const auto* step = std::get_if<StepReport>(&observation.event);
        step != nullptr && step->collectives > 0) {
      summary.steps.try_emplace({observation.attempt, step->step}, observation.time);
      if (summary.steps.size() > kStepsCompared) summary.steps.erase(summary.steps.begin());
    }
  }
  for (const auto& [attempt, view] : views) {
    summary.failed = view.launcher().in_trouble();
    if (view.sees_all_ranks()) summary.steps.clear();  // an independent job
    for (const auto& [number, rank] : view.ranks()) {
      summary.ranks[number] =
          summary.ranks[number] || rank.progress.step > 0 || !rank.notes.empty();
      summary.failed = summary.failed || rank.in_trouble();
    }
  }
  return summary;
}

/// The part's task, or else its ranks. A later part in one of these places replaces it, as when a
/// pod restarts or a script watches one command after another.
std::vector<int64_t> places_of(const PartSummary& summary) {
  if (summary.part->task) return {*summary.part->task};
  std::vector<int64_t> places;
  places.reserve(summary.ranks.size());
  for (const auto& [rank, is_sure] : summary.ranks) places.push_back(rank);
  return places;
}

/// Ranks that share collectives end each step together, so step times reveal clock offsets. This
/// helps where a file's timestamp comes from the node that writes it, as on Lustre.
void correct_clocks(std::vector<PartSummary>& summaries) {
  const auto reference =
      std::ranges::find_if(summaries, [](const PartSummary& each) { return !each.steps.empty(); });
  if (reference == summaries.end()) return;
  std::map<std::string, Duration> ahead{{reference->part->node, {}}};
  for (const PartSummary& summary : summaries) {
    std::vector<Duration> gaps;
    for (const auto& [step, time] : summary.steps) {
      const auto same = reference->steps.find(step);
      if (same != reference->steps.end()) {
        gaps.push_back(summary.part->origin + time - reference->part->origin - same->second);
      }
    }
    // A restarted task repeats the same steps later, so compare only within a generation.
    if (gaps.size() < 3 || summary.generation != reference->generation) continue;
    std::ranges::sort(gaps);
    const Duration gap = gaps[gaps.size() / 2];
    ahead.try_emplace(summary.part->node,
                      std::chrono::abs(gap) >= kMinCorrection ? gap : Duration{});
  }
  for (const PartSummary& summary : summaries) {
    summary.part->origin -= ahead[summary.part->node];
    summary.part->clock_offset += ahead[summary.part->node];
  }
}

/// A task is assumed to be the rank with its task number until it starts ranks of its own. If that
/// rank really belongs to another task, this task was a launcher.
void resolve_ranks(std::vector<PartSummary>& summaries) {
  std::set<std::pair<int, int>> taken;
  for (const bool sure : {true, false}) {
    for (PartSummary& summary : summaries) {
      std::erase_if(summary.ranks, [&](const auto& rank) {
        return rank.second == sure && !taken.emplace(summary.generation, rank.first).second;
      });
    }
  }
}

/// Reassigns the observation to the launcher. Returns false if it does not apply to a launcher.
bool give_to_launcher(Observation& observation) {
  observation.rank.reset();
  return std::visit(
      []<class T>(T& event) {
        if constexpr (requires { event.process; }) {
          if (event.process == Role::trainer) event.process = Role::launcher;
          return !std::is_same_v<T, ProcessStart>;
        } else {
          return std::is_same_v<T, LogLine> || std::is_same_v<T, OomKill> ||
                 std::is_same_v<T, Dropped>;
        }
      },
      observation.event);
}

using Placed = std::multimap<Duration, Observation>;

void place(const PartSummary& summary, Duration start, int attempts_before, Placed& stream) {
  const Duration shift = summary.part->origin - start;
  Duration latest = shift;
  int attempt = 1;
  for (Observation& observation : std::exchange(summary.part->observations, {})) {
    if (observation.node.empty()) {  // marks a gap in the journal
      observation = {.time = latest - shift,
                     .node = summary.part->node,
                     .event = observation.event,
                     .attempt = attempt};
    }
    if (observation.rank && !summary.ranks.contains(*observation.rank) &&
        !give_to_launcher(observation)) {
      continue;
    }
    attempt = observation.attempt;
    observation.attempt += attempts_before;
    observation.time += shift;
    latest = std::max(latest, observation.time);
    stream.emplace(latest, std::move(observation));
  }
}

/// Adds a NodeSilent for each node that has no finished part and whose observations stop while
/// other nodes continue.
void add_silences(const std::vector<PartSummary>& summaries, Duration start, Placed& stream) {
  std::map<std::string, Duration> last_heard;
  for (const PartSummary& summary : summaries) {
    Duration& last = last_heard[summary.part->node];
    last = summary.part->done ? Duration::max()
                              : std::max(last, summary.part->origin - start + summary.end);
  }
  const Duration end = stream.rbegin()->first;
  const Duration length = std::ranges::any_of(summaries, &PartSummary::failed)
                              ? kSilenceAfterFailure
                              : kSilenceOtherwise;
  for (const auto& [node, last] : last_heard) {
    if (last > end - length) continue;
    const int attempt = std::prev(stream.upper_bound(last))->second.attempt;
    stream.emplace(
        last + length,
        Observation{
            .time = last + length, .node = node, .event = NodeSilent{length}, .attempt = attempt});
  }
}

}  // namespace

PartJournal journal_of(const Part& part) {
  return {part.label.node, part.label.task, part.label.origin - part.clock_offset,
          part.clock_offset, part.done};
}

std::vector<Observation> merge(std::vector<PartJournal> parts) {
  if (parts.empty()) return {};
  std::vector<PartSummary> summaries;
  summaries.reserve(parts.size());
  for (PartJournal& part : parts) summaries.push_back(summarize_part(part));
  std::map<int, int> attempts_in;
  std::multimap<int64_t, const PartSummary*> by_place;
  for (const PartSummary& summary : summaries) {
    for (const int64_t place : places_of(summary)) by_place.emplace(place, &summary);
  }
  for (PartSummary& summary : summaries) {
    std::set<const PartSummary*> earlier;
    for (const int64_t place : places_of(summary)) {
      for (auto [other, end] = by_place.equal_range(place); other != end; ++other) {
        const PartSummary& before = *other->second;
        if (before.part->origin + before.end < summary.part->origin) earlier.insert(&before);
      }
    }
    summary.generation = static_cast<int>(earlier.size());
    attempts_in[summary.generation] = std::max(attempts_in[summary.generation], summary.attempts);
  }
  correct_clocks(summaries);
  resolve_ranks(summaries);

  const Duration start = std::ranges::min_element(parts, {}, &PartJournal::origin)->origin;
  Placed stream;
  for (std::set<std::string> told; const PartJournal& part : parts) {
    if (told.insert(part.node).second) {
      stream.emplace(Duration{},
                     Observation{.node = part.node, .event = ClockOffset{part.clock_offset}});
    }
  }
  for (const PartSummary& summary : summaries) {
    int attempts_before = 0;
    for (int earlier = 0; earlier < summary.generation; ++earlier) {
      attempts_before += attempts_in[earlier];
    }
    place(summary, start, attempts_before, stream);
  }
  add_silences(summaries, start, stream);

  std::vector<Observation> merged;
  merged.reserve(stream.size());
  while (!stream.empty()) {
    merged.push_back(std::move(stream.extract(stream.begin()).mapped()));
    merged.back().seq = std::ssize(merged) - 1;
  }
  return merged;
}

}  // namespace stressrig
