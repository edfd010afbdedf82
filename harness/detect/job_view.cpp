#include "harness/detect/job_view.h"

#include <algorithm>
#include <csignal>
#include <ranges>

#include "harness/detect/symptoms.h"

namespace stressrig {
namespace {

/// A process with much memory takes seconds to exit.
constexpr Duration kLongestOomDeath = std::chrono::seconds(30);
constexpr int64_t kStepsAhead = 2;
constexpr size_t kMostNotes = 64;

void see_line(RankView& rank, const LogLine& line, Duration time) {
  rank.last_line = line.text;
  const auto symptom = classify_line(line.text);
  if (!symptom) return;
  const Sighting sighting{*symptom, line.text, time, rank.progress.step};
  if (std::erase_if(rank.recent, [&](const Sighting& old) { return old.symptom == *symptom; }) ==
      0) {
    rank.symptoms.push_back(sighting);
  }
  rank.recent.push_back(sighting);
}

void see_exit(RankView& rank, const ProcessExit& exit, Duration time) {
  Ending& ending = rank.endings.emplace_back(Ending{exit, time, rank.progress.step});
  std::erase_if(rank.unclaimed_kills,
                [&](const auto& kill) { return time - kill.first > kLongestOomDeath; });
  if (ending.is_failure() && exit.status.signal == Signal{SIGKILL} &&
      !rank.unclaimed_kills.empty()) {
    ending.oom = rank.unclaimed_kills.back().second;
    rank.unclaimed_kills.pop_back();
  }
}

}  // namespace

bool shortly_before(int64_t step, int64_t later) {
  return later - step <= kStepsAhead;
}

bool Ending::is_error_exit() const {
  return is_failure() && (exit.status.code || exit.status.signal == Signal{SIGABRT});
}

const Ending* RankView::trainer_ending() const {
  const auto found = std::ranges::find_if(
      endings, [](const Ending& ending) { return ending.exit.process == Role::trainer; });
  return found == endings.end() ? nullptr : &*found;
}

const Sighting* RankView::last_words() const {
  const Sighting* about_loader = nullptr;
  for (const Sighting& sighting : std::views::reverse(recent)) {
    if (!shortly_before(sighting.step, progress.step)) break;
    if (cause_behind(sighting.symptom) || blames_a_peer(sighting.symptom)) return &sighting;
    if (about_loader == nullptr) about_loader = &sighting;
  }
  return about_loader;
}

void JobView::update(const Observation& observation) {
  if (!observation.rank) return;
  RankView& rank = ranks_[*observation.rank];
  rank.node = observation.node;
  const Event& event = observation.event;
  if (const auto* progress = std::get_if<Progress>(&event)) {
    rank.progress = *progress;
  } else if (const auto* ceilings = std::get_if<Ceilings>(&event)) {
    rank.ceilings = *ceilings;
  } else if (const auto* note = std::get_if<JobNote>(&event);
             note != nullptr && rank.notes.size() < kMostNotes) {
    rank.notes[note->key] = note->value;
  } else if (const auto* line = std::get_if<LogLine>(&event)) {
    see_line(rank, *line, observation.time);
  } else if (const auto* kill = std::get_if<OomKill>(&event)) {
    rank.unclaimed_kills.emplace_back(observation.time, *kill);
  } else if (const auto* exit = std::get_if<ProcessExit>(&event)) {
    see_exit(rank, *exit, observation.time);
  }
}

std::optional<std::string> JobView::note(const std::string& key) const {
  for (const auto& [number, rank] : ranks_) {
    if (const auto found = rank.notes.find(key); found != rank.notes.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace stressrig
