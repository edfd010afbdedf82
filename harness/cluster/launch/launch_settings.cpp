#include "harness/cluster/launch/launch_settings.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "harness/observe/slurm/allocation.h"
#include "harness/observe/slurm/host_list.h"
#include "injectors/network/simulated_node.h"

namespace stressrig {
namespace {

/// One task of srun's stays where it is, as under `srun --pty bash` or in a container.
bool slurm_is_at_hand() {
  return slurm_job() && find_in_path("srun") && (!in_slurm_step() || allocated_nodes() > 1);
}

void check_srun_argument(const std::string& argument) {
  constexpr auto kOfStreams = std::to_array<std::string_view>(
      {"--label", "-l", "--unbuffered", "-u", "--pty", "--output", "-o", "--input", "-i"});
  if (std::ranges::count(kOfStreams, argument.substr(0, argument.find('='))) > 0) {
    throw InputError(
        "--launcher-arg {}: the agents talk over srun's streams, which this would change",
        printable(argument));
  }
}

}  // namespace

std::vector<std::string> hosts_in(const std::string& given) {
  return reading("--hosts", [&] {
    std::error_code ignored;
    const bool is_file =
        given.find('/') != std::string::npos || fs::is_regular_file(given, ignored);
    std::vector<std::string> hosts = is_file ? read_host_file(given) : expand_host_list(given);
    if (hosts.empty()) throw InputError("'{}' names no host", printable(given));
    return hosts;
  });
}

LaunchSettings launch_settings_of(const LaunchFlags& flags) {
  LaunchSettings settings{.arguments = flags.arguments, .agent_path = flags.agent_path};
  if (flags.launcher) {
    const auto named = enum_named<Launcher>(lower(*flags.launcher));
    if (!named) {
      throw InputError("--launcher: unknown value '{}'; {}", printable(*flags.launcher, 40),
                       suggest(*flags.launcher, names_of(Launcher{})));
    }
    settings.launcher = *named;
  } else if (flags.hosts || slurm_is_at_hand()) {
    settings.launcher = flags.hosts ? Launcher::ssh : Launcher::slurm;
  }
  if (flags.hosts) settings.hosts = hosts_in(*flags.hosts);
  if (settings.local()) {
    if (flags.hosts || !flags.arguments.empty()) {
      throw InputError("{} needs --launcher slurm or --launcher ssh",
                       flags.hosts ? "--hosts" : "--launcher-arg");
    }
    return settings;
  }
  const bool by_ssh = settings.launcher == Launcher::ssh;
  if (by_ssh && !flags.hosts) {
    throw InputError("--launcher ssh needs --hosts, such as --hosts 'node[01-04]'");
  }
  if (const char* program = by_ssh ? "ssh" : "srun"; !find_in_path(program)) {
    throw InputError("--launcher {} needs {}, which is not in PATH", name_of(settings.launcher),
                     program);
  }
  if (!by_ssh) std::ranges::for_each(settings.arguments, check_srun_argument);
  return settings;
}

std::optional<int> nodes_at_hand(const LaunchSettings& settings) {
  if (!settings.hosts.empty()) return static_cast<int>(settings.hosts.size());
  const auto allocated = settings.local() ? std::nullopt : allocated_nodes();
  return allocated ? std::optional(static_cast<int>(*allocated)) : std::nullopt;
}

std::optional<std::string> lack_of_nodes(const LaunchSettings& settings, int nodes) {
  const int most = settings.local() ? kMostSimulatedNodes : nodes_at_hand(settings).value_or(nodes);
  if (nodes <= most) return std::nullopt;
  const char* source = settings.hosts.empty() ? "the allocation has" : "--hosts names";
  return fmt::format("{} nodes, and {} {}", nodes,
                     settings.local() ? "one machine can simulate" : source, most);
}

}  // namespace stressrig
