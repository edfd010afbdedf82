#include "harness/explain/text_report.h"

#include <fmt/format.h>

#include "core/text.h"

namespace stressrig {
namespace {

constexpr size_t kLongestQuote = 240;

std::string cite(const LogEvidence& evidence) {
  const std::string text = printable(evidence.text, kLongestQuote);
  return evidence.line ? fmt::format("{}:{}: {}", printable(evidence.file), *evidence.line, text)
                       : text;
}

std::string title_of(const Suspect& suspect) {
  std::string title = name_of(suspect.cause);
  if (suspect.rank) title += fmt::format(" on rank {}", *suspect.rank);
  if (suspect.node) title += fmt::format(", node {}", printable(*suspect.node));
  return title;
}

}  // namespace

std::string explanation_text(const Explanation& explanation, const Terminal& terminal) {
  std::string text;
  const auto line = [&](std::string_view label, const std::string& content) {
    if (!content.empty())
      text += terminal.hang(fmt::format("  {:11}", label), Style::bold, content);
  };
  std::set<std::string> cited;
  for (const Suspect& suspect : explanation.causes) {
    const bool first = &suspect == &explanation.causes.front();
    std::vector<std::string> lines;
    for (const LogEvidence& evidence : suspect.evidence) {
      if (cited.insert(cite(evidence)).second) lines.push_back(cite(evidence));
    }
    if (!first && lines.empty()) {
      line("Or", fmt::format("{}. {}", name_of(suspect.cause), printable(suspect.confirm)));
      continue;
    }
    const char* standing = explanation.certain                    ? "Certain"
                           : suspect.cause == Cause::undetermined ? "Not certain"
                                                                  : "Likely";
    text += fmt::format("{}{}\n", first ? "" : "\n",
                        terminal.paint(Style::bold, fmt::format("{}: {}", first ? standing : "Also",
                                                                title_of(suspect))));
    line("Why", printable(suspect.why));
    for (size_t i = 0; i < lines.size(); ++i) line(i == 0 ? "Evidence" : "", lines[i]);
    line("Confirm", printable(suspect.confirm));
    if (suspect.scenario) line("Reproduce", "stressrig run " + printable(*suspect.scenario));
  }
  const auto list = [&](const char* title, const std::vector<Aside>& asides) {
    if (!asides.empty()) text += fmt::format("\n{}\n", terminal.paint(Style::bold, title));
    for (const Aside& aside : asides) {
      text += terminal.hang("  ", Style::plain,
                            fmt::format("{} line{}{}: {}", aside.count, aside.count == 1 ? "" : "s",
                                        aside.ranks.empty() ? "" : " of " + list_ranks(aside.ranks),
                                        printable(aside.why)));
      text += terminal.hang("    ", Style::plain, cite(aside.first));
    }
  };
  list("Mere consequences", explanation.consequences);
  list("Errors that the job survived", explanation.survived);
  return text;
}

}  // namespace stressrig
