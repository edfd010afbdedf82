#include <algorithm>

#include "core/host/installation.h"
#include "core/text.h"
#include "harness/commands/cli/usage.h"
#include "harness/scenario/load.h"

namespace stressrig {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kFiles = ":files";

Words values_of(const Usage::Option& option) {
  if (option.value.find('|') != std::string::npos) return split(option.value, '|');
  if (option.value == "DIR" || option.value == "FILE" || option.name == "RUN" ||
      option.name == "LOG" || option.name == "COMMAND") {
    return {kFiles};
  }
  if (option.name != "SCENARIO") return {};
  Words names{kFiles};
  for (const fs::path& file : find_scenarios(installed_scenarios(), installed_scenarios())) {
    names.push_back(file.stem());
  }
  return names;
}

Words candidates(const Usage& command, const std::string& previous, const std::string& typed) {
  const auto before = std::ranges::find(command.options, previous, &Usage::Option::name);
  if (before != command.options.end() && !before->positional() && !before->value.empty()) {
    return values_of(*before);
  }
  Words found;
  for (const Usage::Option& option : command.options) {
    if (typed.starts_with('-')) {
      found.push_back(option.name);
    } else if (option.positional()) {
      found = values_of(option);
    }
  }
  for (const Usage& below : command.commands) found.push_back(below.name);
  return found;
}

}  // namespace

std::string completions(const Usage& program, Words words) {
  // bash splits --device=cpu into three words.
  if (words.empty() || words.back() == "=") words.emplace_back();
  std::erase(words, "=");
  const std::string& typed = words.back();
  Words found;
  if (words.size() == 1) {
    found = candidates(program, "", typed);
  } else if (const auto command = std::ranges::find(program.commands, words[0], &Usage::name);
             command != program.commands.end()) {
    found = candidates(*command, words[words.size() - 2], typed);
  }
  std::string lines;
  for (const std::string& word : found) {
    if (word == kFiles || word.starts_with(typed)) lines += word + "\n";
  }
  return lines;
}

}  // namespace stressrig
