#include "harness/cluster/launch/simulated_launcher.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "core/error.h"
#include "injectors/network/simulated_node.h"

namespace stressrig {

std::optional<std::string> SimulatedLauncher::lack_of_nodes(int nodes) const {
  if (nodes <= kMaxSimulatedNodes) return std::nullopt;
  return fmt::format("{} nodes, and one machine can simulate {}", nodes, kMaxSimulatedNodes);
}

std::vector<Channel> SimulatedLauncher::start(int nodes, int /*ranks_per_node*/,
                                              std::list<LauncherProcess>& processes) const {
  Command command = agent_command();
  std::vector<Channel> channels;
  std::vector<Fd> far_ends;
  for (int node = 0; node < nodes; ++node) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw_errno("cannot make a pair of sockets");
    }
    far_ends.emplace_back(ends[1]);
    channels.push_back({Link(Fd(ends[0]), Fd(fcntl(ends[0], F_DUPFD_CLOEXEC, 0))), nullptr, node});
    command.more_descriptors.push_back(ends[1]);
    command.argv.push_back(fmt::format("--stream={}", ends[1]));
  }
  LauncherProcess& process =
      processes.emplace_back("the simulated nodes' switch", std::move(command), false);
  for (Channel& channel : channels) channel.process = &process;
  return channels;
}

}  // namespace stressrig
