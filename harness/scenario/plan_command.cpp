#include "harness/scenario/plan_command.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/text.h"
#include "core/variables.h"
#include "harness/yaml/values.h"
#include "injectors/file_fault.h"

namespace stressrig {
namespace {

bool is_among(const auto& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// Checks the names in `node`, and keeps the values of those that the node will not know.
void collect_variables(const Node& node, bool env_is_known, JobCommand& job) {
  if (node.text.find('\0') != std::string::npos) {
    throw ScenarioError(node.position, "a program cannot be given a NUL character");
  }
  at_position(node.position, [&] {
    return expand_variables(node.text, [&](const std::string& name) {
      if (is_among(kNodeVariables, name) || (env_is_known && job.env.contains(name))) return "";
      if (!is_among(kRankVariables, name)) {
        job.variables[name] = required_variable(name);
      } else if (job.per_node) {
        throw InputError("{} is set only with 'per: rank'", name);
      }
      return "";
    });
  });
}

void check_pattern(const Node& node) {
  const RE2 pattern(node.text, RE2::Quiet);
  if (!pattern.ok()) {
    throw ScenarioError(node.position, fmt::format("progress: {}", printable(pattern.error())));
  }
  const std::vector<std::string> known{"step", "epoch", "rank"};
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
    if (is_among(known, name)) continue;
    throw ScenarioError(
        node.position, fmt::format("progress: unknown group '{}'; {}", name, suggest(name, known)));
  }
  if (pattern.NamedCapturingGroups().empty() && pattern.NumberOfCapturingGroups() > 1) {
    throw ScenarioError(node.position,
                        R"(progress: name the group that holds the step, as in (?P<step>\d+))");
  }
}

/// Gives the folder, and leaves in `node` the spelling that reads back as it.
std::string resolve_folder(Node& node, const fs::path& folder) {
  const bool in_work_dir = node.text.starts_with(kWorkDirVariable);
  if (in_work_dir &&
      node.text.find_first_not_of('/', kWorkDirVariable.size()) == std::string::npos) {
    return std::string(kWorkDirVariable);
  }
  if (in_work_dir) throw ScenarioError(node.position, "cwd: the work folder starts empty");
  const fs::path cwd = (folder / at_position(node.position, [&] {
                          return expand_variables(node.text, required_variable);
                        })).lexically_normal();
  if (std::error_code ignored; !fs::is_directory(cwd, ignored)) {
    throw ScenarioError(node.position,
                        fmt::format("cwd: {} is no folder", printable(cwd.string())));
  }
  return node.text = escape_variables(cwd);
}

}  // namespace

void plan_command(Node& workload, const fs::path& folder, Plan& plan) {
  JobCommand& job =
      plan.command.emplace(JobCommand{.argv = texts_in(workload, "command"),
                                      .cwd = resolve_folder(workload.at("cwd"), folder),
                                      .per_node = workload.at("per").text == "node",
                                      .progress = text_in(workload, "progress"),
                                      .python_modules = texts_in(workload, "python_modules")});
  if (const Node* env = workload.find("env")) {
    for (const Node& variable : env->children) {
      if (variable.key.empty() || variable.key.find('=') != std::string::npos) {
        throw ScenarioError(variable.key_position, fmt::format("'{}' cannot name a variable",
                                                               printable(variable.key, 40)));
      }
      collect_variables(variable, false, job);
      job.env[variable.key] = variable.text;
    }
  }
  if (plan.device == "cpu") job.env.try_emplace("CUDA_VISIBLE_DEVICES", "");
  const Node& command = workload.at("command");
  for (const Node& word : command.children) collect_variables(word, true, job);
  if (job.argv[0].empty()) throw ScenarioError(command.position, "the program's name is empty");
  if (job.argv.size() == 1 && job.argv[0].find(' ') != std::string::npos) {
    plan.warnings.push_back(fmt::format(
        "{}: the command meets no shell; put a comma between its words", command.position.text()));
  }
  if (job.progress) check_pattern(workload.at("progress"));
}

}  // namespace stressrig
