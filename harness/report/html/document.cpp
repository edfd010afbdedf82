#include "harness/report/html/document.h"

#include <cmath>

#include "core/error.h"

namespace stressrig {
namespace {

constexpr std::string_view kStyle =
#include "style.inc"
    ;

/// HTML does not allow self-closing tags such as `<div/>`.
constexpr unsigned kAsHtml =
    pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags;

std::string title_element(const std::string& title) {
  pugi::xml_document tree;
  Element(tree.root()).add("title").text(title);
  return markup_of(tree, kAsHtml);
}

}  // namespace

Document::Document(const std::string& title)
    : head_(title_element(title)), body_(Element(tree_).add("body")) {}

std::string Document::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
{}
<style>
{}</style></head>
{}</html>
)",
                     head_, kStyle, markup_of(tree_, kAsHtml));
}

std::string address_of(const fs::path& path) {
  std::string address;
  for (const char c : path.string()) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte < 0x80 && (std::isalnum(byte) != 0 ||
                                       std::string_view("/._-").find(c) != std::string_view::npos);
    address += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return address;
}

void add_verdict(Element parent, std::optional<Verdict> verdict) {
  const std::string word = verdict ? name_of(*verdict) : "watched";
  parent.add("span", "verdict " + word).text(word);
}

Element add_table(Element parent, const std::vector<std::string>& heads) {
  const Element table = parent.add("div", "wide").add("table");
  const Element row = table.add("thead").add("tr");
  for (const std::string& head : heads) row.add("th").text(head);
  return table.add("tbody");
}

std::vector<double> Axis::ticks() const {
  constexpr int kMax = 6;
  const double least = std::max((to - from) / kMax, finest);
  double step = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least ? factor : 1;
  std::vector<double> values;
  const double first = std::ceil(from / step);
  for (int i = 0; i <= kMax && (first + i) * step <= to; ++i) {
    values.push_back(((first + i) * step) + 0.0);
  }
  return values;
}

void Axis::add_labels(Element parent, bool across) const {
  const Element labels = parent.add("div", across ? "ticks across" : "ticks up");
  for (const double value : ticks()) {
    labels.add("span")
        .set("style", fmt::format("{}:{:.2f}%", across ? "left" : "bottom", percent(value)))
        .text(fmt::format("{:.8g}{}", value, unit));
  }
}

}  // namespace stressrig
