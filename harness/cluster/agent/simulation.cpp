#include "harness/cluster/agent/simulation.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "core/host/leftovers.h"
#include "core/spawn.h"
#include "harness/cluster/agent/agent.h"
#include "harness/cluster/agent/reaper.h"
#include "injectors/network/simulated_node.h"
#include "injectors/network/switch.h"

namespace stressrig {
namespace {

/// Returns the pid of the agent's keeper.
pid_t start_agent(Fd stream, const AgentConfig& config, const Host& host) {
  return fork_into(
      [&] {
        dup2(stream.get(), STDIN_FILENO);
        dup2(stream.get(), STDOUT_FILENO);
        stream.close();
        return run_simulated_agent(config, host);
      },
      {stream.get()});
}

}  // namespace

int run_simulation(const std::vector<int>& streams, const fs::path& work_parent) {
  prctl(PR_SET_NAME, "stressrig-net");
  remove_leftovers(work_parent);
  become_subreaper();
  // Examine the host before entering a user namespace, from which systemd cannot be asked for a
  // cgroup.
  Host host;
  host.set_no_switch(no_simulated_nodes());
  const bool has_switch = !host.features().no_switch;
  const auto count = static_cast<int>(streams.size());
  if (has_switch) prepare_simulated_nodes(count);

  Switch network;
  SignalReader signals({SIGCHLD, SIGTERM});
  std::set<pid_t> keepers;
  for (int node = 0; const int stream : streams) {
    // The agent inherits this process's current namespaces, and stays in them.
    if (has_switch) network.plug(enter_simulated_node(node));
    keepers.insert(start_agent(
        Fd(stream), {node++, work_parent, count, has_switch ? &network.rules() : nullptr}, host));
  }
  while (!keepers.empty()) {
    network.forward_until(signals.fd());
    if (signals.take() == SIGTERM) break;
    reap([&](pid_t pid, const ExitStatus&) { keepers.erase(pid); });
  }
  end_descendants([](pid_t, const ExitStatus&) {});
  remove_leftovers(work_parent);
  return 0;
}

}  // namespace stressrig
