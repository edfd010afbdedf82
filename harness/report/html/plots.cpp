#include "harness/report/html/plots.h"

#include <algorithm>
#include <set>

#include "core/error.h"

namespace stressrig {
namespace {

/// The number of line colours in style.css. With more ranks, all but the culprit form one band.
constexpr size_t kMaxLines = 6;
constexpr int kMaxAttempts = 200;
/// The ranks in the band share one series under this key, so that thousands of ranks cost no more
/// than a few.
constexpr int kTheRest = -1;
/// A ceiling or a forecast is drawn only up to this multiple of the data's extent. Beyond that, it
/// would squash the data.
constexpr double kFurthest = 5;

Point furthest_in(const Chart& chart) {
  Point most;
  for (const Stroke& line : chart.lines) {
    for (const Point& point : line.points) {
      most = {std::max(most.x, point.x), std::max(most.y, point.y)};
    }
  }
  return most;
}

/// The culprit first.
std::vector<int> ranks_with_lines(const std::set<int>& ranks,
                                  const std::optional<Diagnosis>& diagnosis) {
  std::vector<int> shown;
  const auto culprit = diagnosis ? diagnosis->rank : std::nullopt;
  if (culprit && ranks.contains(*culprit)) shown.push_back(*culprit);
  if (ranks.size() <= kMaxLines) {
    std::ranges::copy_if(ranks, std::back_inserter(shown),
                         [&](int rank) { return rank != culprit; });
  }
  return shown;
}

double count_of(Bytes size) {
  return static_cast<double>(size.count);
}

/// A line from the point of the finding towards the ceiling, `bound.y`. It stops at `bound.x`.
Stroke forecast_line(const Finding& finding, const Curve& curve, double shift, Point bound,
                     double unit) {
  const Forecast forecast = finding.forecast.value_or(Forecast{});
  const double made_at =
      forecast.time ? seconds_of(finding.time) : static_cast<double>(finding.step);
  const double due_at =
      shift + (forecast.time ? seconds_of(*forecast.time) : static_cast<double>(forecast.step));
  std::optional<Point> from;
  for (const Point& point : curve.line()) {
    if (point.x <= made_at || !from) from = {point.x + shift, point.y / unit};
  }
  if (!from || due_at <= from->x || bound.y <= 0 || bound.x <= from->x) return {};
  const double share = std::min((bound.x - from->x) / (due_at - from->x), 1.0);
  return {
      "finding dashed",
      finding.attempt > 1
          ? ""
          : "forecast: full near " + (forecast.time ? rounded_text(*forecast.time)
                                                    : fmt::format("step {}", forecast.step)),
      {*from, {from->x + ((due_at - from->x) * share), from->y + ((bound.y - from->y) * share)}}};
}

}  // namespace

Plots::Plots(const RunResult& result) : result_(&result) {
  if (result.diagnosis && result.diagnosis->rank) singled_out_.insert(*result.diagnosis->rank);
  for (const auto* findings : {&result.findings, &result.notices}) {
    for (const Finding& finding : *findings) {
      if (finding.forecast && finding.rank && singled_out_.size() < kMaxLines) {
        singled_out_.insert(*finding.rank);
      }
    }
  }
}

void Plots::observe(const Observation& observation) {
  steps_.observe(observation);
  if (!observation.rank || observation.attempt > kMaxAttempts) return;
  const auto series = [&, rank = *observation.rank]() -> RankSeries& {
    ranks_.insert(rank);
    const bool own = result_->ranks.size() <= kMaxLines || singled_out_.contains(rank);
    return series_[{observation.attempt, own ? rank : kTheRest}];
  };
  if (const auto* sample = std::get_if<Sample>(&observation.event)) {
    auto& curves = series().curves;
    const auto step = static_cast<double>(sample->step);
    curves[kMemoryInTime].add({seconds_of(observation.time), count_of(sample->memory)});
    if (sample->step == 0) return;
    curves[kMemory].add({step, count_of(sample->memory)});
    curves[kAddressSpace].add({step, count_of(sample->address_space)});
  } else if (const auto* report = std::get_if<StepReport>(&observation.event)) {
    auto& curves = series().curves;
    const auto step = static_cast<double>(report->step);
    curves[kStepTime].add({step, seconds_of(report->own())});
    if (report->loss) curves[kLoss].add({step, *report->loss});
  } else if (const auto* resource_limits = std::get_if<ResourceLimits>(&observation.event)) {
    series().resource_limits = *resource_limits;
  }
}

double Plots::shift_of(Key key) const {
  int64_t before = 0;
  for (int attempt = 1; attempt < key.first; ++attempt) before += steps_.steps_in(attempt);
  return static_cast<double>(before - steps_.step_offset(key.first, key.second));
}

Chart Plots::chart_of(Measure measure, double unit) const {
  const std::vector<int> shown = ranks_with_lines(ranks_, result_->diagnosis);
  const bool in_time = measure == kMemoryInTime;
  Chart chart{.across = {.unit = in_time ? " s" : "", .finest = in_time ? 0.0 : 1.0}};
  std::map<size_t, std::vector<Stroke>> lines;
  std::set<int> restarts;
  Curve others;
  for (const auto& [key, series] : series_) {
    std::vector<Point> points = series.curves.at(measure).line();
    if (points.empty()) continue;
    const double shift = in_time ? 0 : shift_of(key);
    for (Point& point : points) point = {std::max(point.x + shift, 0.0), point.y / unit};
    if (key.first > 1 && !in_time && restarts.insert(key.first).second) {
      chart.moments.push_back({"mitigation", "restart", {{shift_of({key.first, -1}), 0}}});
    }
    const auto place = static_cast<size_t>(std::ranges::find(shown, key.second) - shown.begin());
    if (place < shown.size()) {
      lines[place].push_back({fmt::format("s{}", place), name_rank(key.second), std::move(points)});
    } else {
      for (const Point& point : points) others.add(point);
    }
  }
  for (auto& [place, strokes] : lines) std::ranges::move(strokes, std::back_inserter(chart.lines));
  if (!others.empty()) {
    chart.band = {"band",
                  fmt::format("the range of {} {}ranks", ranks_.size() - shown.size(),
                              shown.empty() ? "" : "other "),
                  others.outline()};
  }
  return chart;
}

void Plots::add_ceiling(Chart& chart, Measure measure, double unit) const {
  const Point most = furthest_in(chart);
  const auto ceiling_of = [&](const RankSeries& series) {
    return count_of((measure == kAddressSpace ? series.resource_limits.address_space
                                              : series.resource_limits.memory)
                        .value_or(Bytes{})) /
           unit;
  };
  double lowest = 0;
  for (const auto& [key, series] : series_) {
    if (const double ceiling = ceiling_of(series);
        ceiling > 0 && (lowest == 0 || ceiling < lowest)) {
      lowest = ceiling;
    }
  }
  double right = most.x;
  std::set<int> forecast_in;
  for (const auto* findings : {&result_->findings, &result_->notices}) {
    for (const Finding& finding : *findings) {
      const auto series = series_.find({finding.attempt, finding.rank.value_or(-1)});
      if (finding.cause != Cause::memory_leak || !finding.forecast || series == series_.end() ||
          finding.forecast->time.has_value() != (measure == kMemoryInTime) ||
          !forecast_in.insert(finding.attempt).second) {
        continue;
      }
      const Stroke forecast = forecast_line(finding, series->second.curves.at(measure),
                                            measure == kMemoryInTime ? 0 : shift_of(series->first),
                                            {most.x * kFurthest, ceiling_of(series->second)}, unit);
      for (const Point& point : forecast.points) right = std::max(right, point.x);
      if (!forecast.points.empty()) chart.lines.push_back(forecast);
    }
  }
  if (lowest > 0 && lowest <= std::max(most.y * kFurthest, furthest_in(chart).y)) {
    chart.lines.push_back({"death dashed", "ceiling", {{0, lowest}, {right, lowest}}});
  }
}

void Plots::add_memory(Element parent) const {
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(series_, [&](const auto& each) { return test(each.second); });
  };
  Measure measure =
      any([](const RankSeries& series) { return series.resource_limits.address_space.has_value(); })
          ? kAddressSpace
          : kMemory;
  if (!any([](const RankSeries& series) { return !series.curves[kMemory].empty(); })) {
    measure = kMemoryInTime;
  }
  const bool large = furthest_in(chart_of(measure, count_of(kGiB))).y >= 8;
  const double unit = count_of(large ? kGiB : kMiB);
  Chart chart = chart_of(measure, unit);
  chart.title = measure == kAddressSpace ? "Address space" : "Memory";
  chart.up.unit = large ? " GiB" : " MiB";
  if (!chart.lines.empty()) add_ceiling(chart, measure, unit);
  add_chart(parent, std::move(chart));
}

void Plots::add_to(Element parent) const {
  if (series_.empty()) return;
  parent.add("h2").text(steps_.steps_taken() == 0     ? "Over time"
                        : steps_.later_attempts() > 0 ? "By steps taken, over all attempts"
                                                      : "By step");
  add_memory(parent);
  Chart times = chart_of(kStepTime, 0.001);
  times.title = "Step time, less waits for other ranks";
  times.up.unit = " ms";
  add_chart(parent, std::move(times));
  Chart losses = chart_of(kLoss, 1);
  losses.title = "Loss";
  add_chart(parent, std::move(losses));
}

}  // namespace stressrig
