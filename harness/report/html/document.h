#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "harness/model/vocabulary.h"
#include "harness/report/markup.h"

namespace stressrig {

/// A self-contained HTML page. It has no script, and its Content-Security-Policy forbids scripts,
/// so that a job's output cannot inject one.
class Document {
 public:
  explicit Document(const std::string& title);

  Element body() const { return body_; }
  std::string html() const;

 private:
  pugi::xml_document tree_;
  std::string head_;
  Element body_;
};

/// Percent-encodes a relative path for use as a URL.
std::string address_of(const fs::path& path);

void add_verdict(Element parent, std::optional<Verdict> verdict);

/// Adds a table with these column headings, and returns its body. A wide table scrolls sideways.
Element add_table(Element parent, const std::vector<std::string>& heads);

/// A linear scale with ticks at round numbers.
struct Axis {
  double from = 0;
  double to = 1;
  /// Appended to each tick label.
  std::string unit;
  /// The minimum distance between two ticks.
  double finest = 0;

  /// The position of `value` on the axis, from 0 to 100.
  double percent(double value) const { return (value - from) / (to - from) * 100; }
  std::vector<double> ticks() const;

  void add_labels(Element parent, bool across) const;
};

}  // namespace stressrig
