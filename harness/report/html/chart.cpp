#include "harness/report/html/chart.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/error.h"

namespace stressrig {
namespace {

/// Both axes include 0, so that noise does not look like a trend.
void fit_axes(Chart& chart) {
  chart.across.to = chart.up.to = 0;
  const auto hold = [&](const Stroke& stroke) {
    for (const Point& point : stroke.points) {
      chart.across.to = std::max(chart.across.to, point.x);
      chart.up.from = std::min(chart.up.from, point.y);
      chart.up.to = std::max(chart.up.to, point.y);
    }
  };
  if (chart.band) hold(*chart.band);
  std::ranges::for_each(chart.lines, hold);
  std::ranges::for_each(chart.moments, hold);
  chart.across.to = chart.across.to > 0 ? chart.across.to * 1.01 : 1;
  chart.up.to =
      chart.up.to > chart.up.from ? chart.up.to + ((chart.up.to - chart.up.from) * 0.06) : 1;
}

void draw(Element svg, const char* tag, const Stroke& stroke, const Chart& chart) {
  std::string points;
  for (const Point& point : stroke.points) {
    points += fmt::format("{:.2f},{:.1f} ", chart.across.percent(point.x),
                          100 - chart.up.percent(point.y));
  }
  // A line of one point would not be drawn.
  const Element shape = svg.add(tag, stroke.css_class)
                            .set("points", stroke.points.size() == 1 ? points + points : points);
  if (!stroke.name.empty()) shape.add("title").text(stroke.name);
}

void add_legend(Element caption, const Chart& chart) {
  std::set<std::string> listed{""};
  const auto list = [&](const Stroke& stroke, const char* sample) {
    if (!listed.insert(stroke.name).second) return;
    const Element entry = caption.add("span", "legend").add("span");
    entry.add("b", stroke.css_class).text(sample);
    entry.text(" " + stroke.name);
  };
  for (const Stroke& line : chart.lines) {
    list(line, line.css_class.ends_with("dashed") ? "╌╌" : "━");
  }
  if (chart.band) list(*chart.band, "█");
  for (const Stroke& moment : chart.moments) list(moment, "│");
}

}  // namespace

void add_chart(Element parent, Chart chart) {
  if (chart.lines.empty() && !chart.band) return;
  fit_axes(chart);
  const Element figure = parent.add("figure");
  const Element caption = figure.add("figcaption");
  caption.add("b").text(chart.title);
  add_legend(caption, chart);
  const Element plot = figure.add("div", "plot");
  chart.up.add_labels(plot, false);
  const Element svg = plot.add("svg")
                          .set("viewBox", "0 0 100 100")
                          .set("preserveAspectRatio", "none")
                          .set("role", "img")
                          .set("aria-label", chart.title);
  for (const double y : chart.up.ticks()) {
    draw(svg, "polyline", {"grid", "", {{0, y}, {chart.across.to, y}}}, chart);
  }
  if (chart.band) draw(svg, "polygon", *chart.band, chart);
  for (Stroke moment : chart.moments) {
    moment.points = {{moment.points.at(0).x, chart.up.from}, {moment.points.at(0).x, chart.up.to}};
    draw(svg, "polyline", moment, chart);
  }
  // Draw in reverse, so that the first line, which is the culprit's, is on top.
  for (const Stroke& line : std::views::reverse(chart.lines)) draw(svg, "polyline", line, chart);
  chart.across.add_labels(plot, true);
}

}  // namespace stressrig
