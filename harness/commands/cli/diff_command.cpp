#include <algorithm>

#include "harness/commands/cli/commands.h"
#include "harness/commands/cli/output.h"
#include "harness/commands/evaluate/baseline/store.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

struct Changed {
  std::string scenario;
  std::vector<Change> changes;

  bool fails() const { return std::ranges::any_of(changes, &Change::fails); }

  static void fields(auto& self, auto& field) {
    field("scenario", self.scenario);
    field("changes", self.changes);
  }
};

struct Difference {
  int64_t compared = 0;
  std::vector<Changed> changed;
  std::vector<std::string> added;
  std::vector<std::string> missing;
  /// Maps a scenario's title to the reason why its latest run was not judged.
  std::map<std::string, std::string> unjudged;
  std::vector<Unreadable> unreadable;

  static void fields(auto& self, auto& field) {
    field("compared", self.compared);
    field("changed", self.changed);
    field("added", self.added);
    field("missing", self.missing);
    field("unjudged", self.unjudged);
    field("unreadable", self.unreadable);
  }
};

Difference difference_of(const BaselineSet& before, const BaselineSet& after,
                         const Tolerance& tolerance) {
  Difference difference{.unjudged = after.unjudged};
  for (const auto& [title, old] : before.found) {
    if (!after.found.contains(title)) {
      if (!after.unjudged.contains(title)) difference.missing.push_back(title);
      continue;
    }
    ++difference.compared;
    if (auto changes = changes_between(old, after.found.at(title), tolerance); !changes.empty()) {
      difference.changed.push_back({title, std::move(changes)});
    }
  }
  for (const auto& [title, fresh] : after.found) {
    if (!before.found.contains(title)) difference.added.push_back(title);
  }
  std::ranges::stable_partition(difference.changed, &Changed::fails);
  return difference;
}

std::string name_some(std::vector<std::string> titles) {
  constexpr size_t kMaxNamed = 10;
  const size_t more = titles.size() - std::min(titles.size(), kMaxNamed);
  titles.resize(titles.size() - more);
  return join(titles, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string in_words(const Difference& difference, const Terminal& terminal) {
  std::string text;
  for (const Changed& each : difference.changed) {
    text += terminal.paint(Style::bold, each.scenario) + "\n";
    for (const Change& change : each.changes) {
      const Style style = change.fails()                      ? Style::bad
                          : change.turn == ChangeKind::better ? Style::good
                                                              : Style::plain;
      text += terminal.hang(fmt::format("  {:11}", name_of(change.turn)), style, change.sentence);
    }
  }
  for (const auto& [title, why] : difference.unjudged) {
    text += terminal.paint(Style::bold, title) + "\n" +
            terminal.hang("  unjudged   ", Style::doubtful, why);
  }
  if (!text.empty()) text += "\n";
  if (!difference.added.empty()) {
    text += terminal.hang("Only in the second: ", Style::plain, name_some(difference.added));
  }
  if (!difference.missing.empty()) {
    text += terminal.hang("Only in the first: ", Style::plain, name_some(difference.missing));
  }
  const size_t unreadable = difference.unreadable.size();
  const auto failing = std::ranges::count_if(difference.changed, &Changed::fails);
  return text +
         fmt::format("{} compared: {} different or worse, {} changed otherwise, {} the same{}\n",
                     counted(difference.compared, "scenario"), failing,
                     std::ssize(difference.changed) - failing,
                     difference.compared - std::ssize(difference.changed),
                     unreadable > 0 ? "; " + unreadable_text(unreadable) : "");
}

}  // namespace

int diff_command(const std::string& before, const std::string& after,
                 const ToleranceFlags& tolerance, bool json) {
  const Tolerance allowed = tolerance.read();
  ResultReader reader;
  const BaselineSet first = read_baseline_set(before, reader);
  const BaselineSet second = read_baseline_set(after, reader);
  if (first.empty() || second.empty()) reader.throw_if_any_unreadable();
  Difference difference = difference_of(first, second, allowed);
  difference.unreadable = reader.unreadable();
  print_unreadable(difference.unreadable);
  if (json) {
    print_json(encode(difference));
  } else {
    print_document(in_words(difference, Terminal(STDOUT_FILENO)));
  }
  if (std::ranges::any_of(difference.changed, &Changed::fails)) return kExitFail;
  const bool complete = difference.unjudged.empty() && difference.unreadable.empty();
  return difference.compared > 0 && complete ? kExitPass : kExitInconclusive;
}

}  // namespace stressrig
