#include "harness/cluster/launch/local_launcher.h"

#include <csignal>

#include "core/error.h"
#include "core/process.h"
#include "harness/cluster/launch/agent_commands.h"
#include "injectors/network/simulated_node.h"

namespace stressrig {

void LocalLauncher::check_settings() const {
  if (settings().hosts.empty() && settings().arguments.empty()) return;
  throw InputError("{} needs --launcher slurm or --launcher ssh",
                   settings().hosts.empty() ? "--launcher-arg" : "--hosts");
}

std::string LocalLauncher::node_name(int node) const {
  return simulated_node_name(node);
}

Command LocalLauncher::agent_command() const {
  Command command{.argv = {agent_program(settings()), "agent"}};
  append_words(command.argv, agent_flags(settings()));
  return command;
}

std::vector<Channel> LocalLauncher::start(int /*nodes*/, int /*ranks_per_node*/,
                                          std::list<LauncherProcess>& processes) const {
  std::vector<Channel> channels;
  channels.push_back(start_on_pipes("the agent", agent_command(), false, processes));
  return channels;
}

void LocalLauncher::kill_agent(LauncherProcess& process, std::optional<int> agent_pid) const {
  const auto agent = agent_pid ? Process::find(*agent_pid) : std::nullopt;
  const auto stat = agent && agent->descends_from(process.pid()) ? agent->stat() : std::nullopt;
  if (!agent || !stat) return;
  // The agent's parent cleans up after the agent dies, so it must not stay stopped.
  if (const auto keeper = Process::find(stat->parent)) keeper->send_signal(SIGCONT);
  agent->send_signal(SIGKILL);
}

}  // namespace stressrig
