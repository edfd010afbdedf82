#include "harness/scenario/plan_command.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/text.h"
#include "core/variables.h"
#include "core/yaml/values.h"
#include "harness/scenario/resolve.h"

namespace stressrig {
namespace {

bool is_among(const auto& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// Checks the variable references in `node`. Stores the values of those from the controller's
/// environment, which the job's nodes do not have.
void collect_variables(const Node& node, bool env_is_known, JobCommand& job) {
  if (node.text.find('\0') != std::string::npos) {
    throw YamlError(node.position, "a program cannot be given a NUL character");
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
    throw YamlError(node.position,
                    R"(progress: name the group that holds the step, as in (?P<step>\d+))");
  }
}

void add_variable(const Node& variable, JobCommand& job) {
  if (variable.key.empty() || variable.key.find('=') != std::string::npos) {
    throw YamlError(variable.key_position,
                    fmt::format("'{}' is not a valid variable name", printable(variable.key, 40)));
  }
  job.env[variable.key] = variable.text;
  collect_variables(variable, false, job);
}

void plan_program(const Node& workload, JobCommand& job, std::vector<std::string>& warnings) {
  const Position& position = workload.at("command").position;
  job.argv = texts_in(workload, "command");
  if (job.argv[0].empty()) throw YamlError(position, "the program's name is empty");
  if (job.argv.size() == 1 && job.argv[0].find(' ') != std::string::npos) {
    warnings.push_back(
        fmt::format("{}: the command is not run by a shell; separate its arguments with commas",
                    position.text()));
  }
}

}  // namespace

void plan_command(Node& workload, const fs::path& folder, Plan& plan, ErrorList& errors) {
  JobCommand& job = plan.command.emplace(JobCommand{.per_node = workload.at("per").text == "node",
                                                    .progress = text_in(workload, "progress")});
  errors.check([&] { job.cwd = resolve_folder(workload.at("cwd"), folder); });
  errors.check([&] { job.python_modules = texts_in(workload, "python_modules"); });
  if (const Node* env = workload.find("env")) {
    for (const Node& variable : env->children) errors.check([&] { add_variable(variable, job); });
  }
  if (plan.device == "cpu") job.env.try_emplace("CUDA_VISIBLE_DEVICES", "");
  errors.check([&] { plan_program(workload, job, plan.warnings); });
  for (const char* key : {"command", "restart_args"}) {
    const Node* words = workload.find(key);
    if (words == nullptr) continue;
    for (const Node& word : words->children) {
      errors.check([&] { collect_variables(word, true, job); });
    }
  }
  if (const Node* more = workload.find("restart_args")) {
    for (const Node& word : more->children) job.restart_args.push_back(word.text);
  }
  if (job.progress) errors.check([&] { check_progress(workload.at("progress")); });
  if (Node* path = workload.find("checkpoint_path")) {
    errors.check([&] { job.checkpoint_path = resolve_path(*path, folder); });
  }
}

}  // namespace stressrig
