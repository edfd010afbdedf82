#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/report/html/curve.h"
#include "harness/report/html/document.h"

namespace stressrig {

struct Stroke {
  std::string css_class;
  /// For the legend, which lists each once.
  std::string name;
  std::vector<Point> points;
};

struct Chart {
  std::string title;
  Axis across;
  Axis up;
  /// The range of many ranks, drawn as one filled area.
  std::optional<Stroke> band;
  std::vector<Stroke> lines;
  /// Vertical lines, each given by one point.
  std::vector<Stroke> moments;
};

/// The axes are fitted to the points. A chart with no lines and no band is omitted.
void add_chart(Element parent, Chart chart);

}  // namespace stressrig
