#include "harness/scenario/plan_command.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/text.h"
#include "core/variables.h"
#include "harness/scenario/resolve.h"
#include "harness/yaml/values.h"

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

void check_progress(const Node& node) {
  check_pattern(node, {"step", "epoch", "rank"});
  const RE2 pattern(node.text);
  if (pattern.NamedCapturingGroups().empty() && pattern.NumberOfCapturingGroups() > 1) {
    throw ScenarioError(node.position,
                        R"(progress: name the group that holds the step, as in (?P<step>\d+))");
  }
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
  if (const Node* more = workload.find("restart_args")) {
    for (const Node& word : more->children) {
      collect_variables(word, true, job);
      job.restart_args.push_back(word.text);
    }
  }
  if (job.argv[0].empty()) throw ScenarioError(command.position, "the program's name is empty");
  if (job.argv.size() == 1 && job.argv[0].find(' ') != std::string::npos) {
    plan.warnings.push_back(fmt::format(
        "{}: the command meets no shell; put a comma between its words", command.position.text()));
  }
  if (job.progress) check_progress(workload.at("progress"));
  if (Node* path = workload.find("checkpoint_path")) {
    job.checkpoint_path = resolve_path(*path, folder);
  }
}

}  // namespace stressrig
