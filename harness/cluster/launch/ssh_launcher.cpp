#include "harness/cluster/launch/ssh_launcher.h"

#include <algorithm>
#include <csignal>

#include "core/error.h"
#include "core/text.h"
#include "harness/cluster/launch/agent_commands.h"

namespace stressrig {
namespace {

constexpr int kSshLostTheHost = 255;

std::string quoted_for_shell(const std::string& word) {
  return "'" + join(split(word, '\''), R"('\'')") + "'";
}

Command ssh_command(const LaunchSettings& settings, int node) {
  std::vector<std::string> words = wrapped_agent(settings, std::to_string(node));
  std::ranges::transform(words, words.begin(), quoted_for_shell);
  // ssh uses the first value given for an option, so the user's arguments go first.
  Command command{.argv = {"ssh"}};
  append_words(command.argv, settings.arguments);
  append_words(command.argv,
               {"-T", "-oBatchMode=yes", "-oConnectTimeout=30", "--",
                settings.hosts.at(static_cast<size_t>(node)), "exec " + join(words, " ")});
  return command;
}

}  // namespace

void SshLauncher::check_settings() const {
  if (settings().hosts.empty()) {
    throw InputError("--launcher ssh needs --hosts, such as --hosts 'node[01-04]'");
  }
  require_program("ssh");
}

std::optional<std::string> SshLauncher::given_host(int node) const {
  return settings().hosts.at(static_cast<size_t>(node));
}

std::vector<Channel> SshLauncher::start(int nodes, int /*ranks_per_node*/,
                                        std::list<LauncherProcess>& processes) const {
  std::vector<Channel> channels;
  for (int node = 0; node < nodes; ++node) {
    channels.push_back(start_on_pipes("ssh to " + node_name(node), ssh_command(settings(), node),
                                      true, processes));
    channels.back().first = node;
  }
  return channels;
}

bool SshLauncher::means_lost_node(const ExitStatus& status) const {
  return status.code == kSshLostTheHost;
}

void SshLauncher::kill_agent(LauncherProcess& process, std::optional<int> /*agent_pid*/) const {
  process.send_signal(SIGKILL);
}

}  // namespace stressrig
