#include "harness/report/html/lanes.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/error.h"

namespace stressrig {
namespace {

/// With more ranks than this, ranks that behaved alike share a lane.
constexpr size_t kMaxLanes = 16;
constexpr size_t kMaxMarks = 200;

struct Look {
  const char* css_class;
  const char* glyph;
  const char* legend;
};

constexpr auto kLooks = std::to_array<Look>({{"fault", "▼", "fault"},
                                             {"finding", "◆", "finding"},
                                             {"death", "✕", "death"},
                                             {"mitigation", "▶", "restart or other mitigation"}});

}  // namespace

Lanes::Lanes(const RunResult& result) : result_(&result), end_(result.duration) {
  for (const FaultResult& fault : result.faults) {
    if (fault.onset) {
      mark(fault.node ? std::nullopt : std::optional(fault.rank),
           {Kind::fault, *fault.onset,
            fault.kind + (fault.node ? " on " + fault.target() : "") + " " + fault.trigger,
            fault.evidence.value_or("no effect seen")});
    }
  }
  for (const Finding& finding : result.findings) {
    mark(finding.rank,
         {Kind::finding, finding.time,
          fmt::format("{} by {}", name_of(finding.cause), finding.detector), finding.evidence});
  }
  for (const MitigationResult& each : result.mitigations) {
    mark(each.rank, {Kind::mitigation, each.time, each.action.mitigation, each.action.what});
  }
}

void Lanes::mark(std::optional<int> rank, Mark mark) {
  end_ = std::max(end_, mark.time);
  std::vector<Mark>& marks = lanes_[rank].marks;
  if (marks.size() < kMaxMarks) marks.push_back(std::move(mark));
}

void Lanes::observe(const FaultEntry& entry) {
  const auto* fault = std::get_if<FaultRecord>(&entry.record);
  if (fault != nullptr && fault->repeat > 0 && fault->state == FaultState::injected) {
    mark(fault->rank, {Kind::fault, fault->time, fault->kind + " again",
                       fmt::format("at step {}", fault->step)});
  }
}

void Lanes::observe(const Observation& observation) {
  end_ = std::max(end_, observation.time);
  const Role main_role = observation.rank ? Role::trainer : Role::launcher;
  if (const auto* start = std::get_if<ProcessStart>(&observation.event);
      start != nullptr && start->process == main_role) {
    auto& bars = lanes_[observation.rank].bars;
    if (bars.size() < kMaxMarks &&
        bars.try_emplace(observation.attempt, Bar{observation.time}).second &&
        observation.attempt > 1 && observation.rank) {
      mark(observation.rank, {Kind::mitigation, observation.time,
                              fmt::format("attempt {} began", observation.attempt)});
    }
  }
  const auto* exit = std::get_if<ProcessExit>(&observation.event);
  if (exit == nullptr) return;
  if (exit->process == main_role) {
    // A launcher may outlast several attempts.
    if (auto& bars = lanes_[observation.rank].bars; !bars.empty()) {
      bars.rbegin()->second.to = observation.time;
    }
  }
  const bool by_itself = exit->status.signal && !exit->signalled_by && !exit->ended_by_harness;
  if (exit->process == main_role ? exit->status.failed() : by_itself) {
    mark(observation.rank, {Kind::death, observation.time,
                            fmt::format("the {} {}", name_of(exit->process),
                                        exit->ended_by_harness ? "was ended by stressrig"
                                                               : exit->status.describe())});
  }
}

Axis Lanes::axis() const {
  return {.to = std::max(seconds_of(end_), 0.001), .unit = " s"};
}

void Lanes::add_lane(Element parent, const std::string& name, std::optional<int> rank) const {
  const Lane& lane = lanes_.at(rank);
  const bool is_culprit = rank && result_->diagnosis && result_->diagnosis->rank == rank;
  const Element row = parent.add("div", is_culprit ? "lane culprit" : "lane");
  row.add("div").text(name);
  const Element track = row.add("div", "track");
  const auto place = [scale = axis()](Duration time) {
    return std::max(scale.percent(seconds_of(time)), 0.0);
  };
  for (const auto& [attempt, bar] : lane.bars) {
    track.add("span", "bar")
        .set("style", fmt::format("left:{:.2f}%;width:{:.2f}%", place(bar.from),
                                  place(bar.to.value_or(end_) - bar.from)));
  }
  for (const Mark& mark : lane.marks) {
    const Look& look = kLooks.at(static_cast<size_t>(mark.kind));
    track.add("span", fmt::format("mark {}", look.css_class))
        .set("style", fmt::format("left:{:.2f}%", place(mark.time)))
        .set("title", fmt::format("{}: {}{}{}", rounded_text(mark.time), mark.label,
                                  mark.detail.empty() ? "" : ": ", mark.detail))
        .text(look.glyph);
  }
}

std::vector<std::vector<int>> Lanes::groups() const {
  const auto culprit = result_->diagnosis ? result_->diagnosis->rank : std::nullopt;
  std::map<std::set<std::string>, std::vector<int>> by_failure;
  for (const auto& [rank, lane] : lanes_) {
    if (!rank) continue;
    std::set<std::string> failure{rank == culprit ? "culprit" : ""};
    for (const Mark& mark : lane.marks) failure.insert(mark.label);
    by_failure[failure].push_back(*rank);
  }
  std::vector<std::vector<int>> all;
  all.reserve(by_failure.size());
  for (auto& [failure, ranks] : by_failure) all.push_back(std::move(ranks));
  std::ranges::sort(all, {}, [&](const std::vector<int>& ranks) {
    return std::tuple(ranks.front() != culprit, ranks.size(), ranks.front());
  });
  return all;
}

void Lanes::add_to(Element parent) const {
  const Element legend = parent.add("div", "legend");
  for (const Look& look : kLooks) {
    const Element entry = legend.add("span");
    entry.add("span", look.css_class).text(look.glyph);
    entry.text(fmt::format(" {}", look.legend));
  }
  const bool has_job = lanes_.contains(std::nullopt);
  const size_t ranks = lanes_.size() - (has_job ? 1 : 0);
  const auto add_each = [&](Element into) {
    for (const auto& [rank, lane] : lanes_) {
      if (rank) add_lane(into, name_rank(rank), rank);
    }
    axis().add_labels(into.add("div", "lane"), true);
  };
  if (has_job) add_lane(parent, "job", std::nullopt);
  if (ranks <= kMaxLanes) return add_each(parent);
  for (size_t shown = 0; const std::vector<int>& group : groups()) {
    if (++shown > kMaxLanes) break;
    add_lane(parent,
             name_rank(group.front()) +
                 (group.size() > 1 ? fmt::format(" and {} similar", group.size() - 1) : ""),
             group.front());
  }
  axis().add_labels(parent.add("div", "lane"), true);
  const Element all = parent.add("details");
  all.add("summary").text(fmt::format("Each of the {} ranks", ranks));
  add_each(all);
}

}  // namespace stressrig
