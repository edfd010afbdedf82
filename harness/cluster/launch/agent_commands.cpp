#include "harness/cluster/launch/agent_commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/host/installation.h"
#include "core/text.h"
#include "core/variables.h"
#include "harness/observe/slurm/allocation.h"

namespace stressrig {
namespace {

/// Runs the agent, and then says how that ended: srun does not tell which task has gone. The `echo`
/// ends whatever a login script has printed. It is one line, for the sake of csh.
constexpr const char* kWrapper =
    R"sh(trap : TERM; n=${1:-$SLURM_PROCID} p=$2; command -v "$p" >/dev/null || p=$3; shift 3; )sh"
    R"sh(echo; "$p" agent --node "$n" "$@"; c=$?; echo; )sh"
    R"sh(echo "SR1 $n C. {\"message\":\"exited\",\"node\":\"$(uname -n)\",\"code\":$c}")sh";

/// They describe the tasks of the batch script's own steps, or would change srun's streams.
constexpr auto kNotForAgents = std::to_array<const char*>(
    {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_NTASKS_PER_CORE",
     "SLURM_NTASKS_PER_SOCKET", "SLURM_NTASKS_PER_GPU", "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK",
     "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND", "SLURM_GPU_BIND", "SLURM_GPUS",
     "SLURM_GPUS_PER_TASK", "SLURM_DISTRIBUTION", "SLURM_LABELIO", "SLURM_UNBUFFEREDIO",
     "SLURM_STDOUTMODE", "SLURM_STDINMODE"});

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::vector<std::string> work_dir_flag(const LaunchSettings& settings) {
  if (!settings.work_parent) return {};
  return {"--work-dir=" + settings.work_parent->string()};
}

/// An empty `node` stands for Slurm's number of the task.
std::vector<std::string> wrapped_agent(const LaunchSettings& settings, const std::string& node) {
  std::vector<std::string> words{"/bin/sh",
                                 "-c",
                                 kWrapper,
                                 "sh",
                                 node,
                                 agent_program(settings),
                                 settings.agent_path.value_or("stressrig")};
  append(words, work_dir_flag(settings));
  return words;
}

std::string quoted_for_shell(const std::string& word) {
  return "'" + join(split(word, '\''), R"('\'')") + "'";
}

}  // namespace

std::string agent_program(const LaunchSettings& settings) {
  return settings.agent_path.value_or(own_program());
}

Command local_command(const LaunchSettings& settings) {
  Command command{.argv = {agent_program(settings), "agent"}};
  append(command.argv, work_dir_flag(settings));
  return command;
}

Command ssh_command(const LaunchSettings& settings, int node) {
  std::vector<std::string> words = wrapped_agent(settings, std::to_string(node));
  std::ranges::transform(words, words.begin(), quoted_for_shell);
  // The first value that ssh is given for an option holds, so the user's go first.
  Command command{.argv = {"ssh"}};
  append(command.argv, settings.arguments);
  append(command.argv, {"-T", "-oBatchMode=yes", "-oConnectTimeout=30", "--",
                        settings.hosts.at(static_cast<size_t>(node)), "exec " + join(words, " ")});
  return command;
}

Command srun_command(const LaunchSettings& settings, int nodes, int ranks_per_node) {
  Command command{
      .argv = {"srun", fmt::format("--nodes={}", nodes), fmt::format("--ntasks={}", nodes),
               "--ntasks-per-node=1", "--job-name=stressrig", "--input=all", "--mpi=none",
               "--cpu-bind=none", "--kill-on-bad-exit=0", "--no-kill", "--wait=0", "--export=ALL"},
      .before_exec = [] { std::ranges::for_each(kNotForAgents, unsetenv); }};
  if (slurm_job()) {
    // A variable, since a Slurm from before the flag would refuse that.
    command.env["SLURM_OVERLAP"] = "1";
  } else {
    command.argv.push_back(ranks_per_node == kWholeNode
                               ? "--exclusive"
                               : fmt::format("--cpus-per-task={}", ranks_per_node));
  }
  // An agent stands for all the tasks of its node, and needs the GPUs of them all.
  if (const auto each = optional_variable("SLURM_GPUS_PER_TASK")) {
    const size_t count = each->rfind(':') + 1;
    const int64_t tasks = number_in_variable("SLURM_NTASKS").value_or(1) /
                          std::max<int64_t>(allocated_nodes().value_or(1), 1);
    command.argv.push_back(
        fmt::format("--gpus-per-node={}{}", each->substr(0, count),
                    std::strtol(&(*each)[count], nullptr, 10) * std::max<int64_t>(tasks, 1)));
  }
  if (!settings.hosts.empty()) {
    command.argv.push_back("--nodelist=" +
                           join({settings.hosts.begin(), settings.hosts.begin() + nodes}, ","));
  }
  append(command.argv, settings.arguments);
  append(command.argv, wrapped_agent(settings, ""));
  return command;
}

}  // namespace stressrig
