#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "harness/model/vocabulary.h"
#include "harness/report/markup.h"

namespace stressrig {

/// An HTML page that needs no other file. It has no script, and forbids any, so that a job's words
/// cannot become one.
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

/// A relative path as an address.
std::string address_of(const fs::path& path);

void add_verdict(Element parent, std::optional<Verdict> verdict);

/// A table with these heads, which scrolls sideways where it must.
Element add_table(Element parent, const std::vector<std::string>& heads);

/// A linear scale with round numbers on it.
struct Axis {
  double from = 0;
  double to = 1;
  /// After each number.
  std::string unit;
  /// The least distance between two numbers.
  double finest = 0;

  /// From 0 to 100.
  double percent(double value) const { return (value - from) / (to - from) * 100; }
  std::vector<double> ticks() const;

  void add_labels(Element parent, bool across) const;
};

}  // namespace stressrig
