#include "harness/cluster/launch/agent_commands.h"

#include "core/host/installation.h"

namespace stressrig {
namespace {

/// Runs the agent and then reports its exit code, because srun does not say which task has exited.
/// The first `echo` terminates any partial line from a login script. The script is a single line so
/// that csh accepts it.
constexpr const char* kWrapper =
    R"sh(trap : TERM; n=${1:-$SLURM_PROCID} p=$2; command -v "$p" >/dev/null || p=$3; shift 3; )sh"
    R"sh(echo; "$p" agent --node "$n" "$@"; c=$?; echo; )sh"
    R"sh(echo "SR1 $n C. {\"message\":\"exited\",\"node\":\"$(uname -n)\",\"code\":$c}")sh";

}  // namespace

std::string agent_program(const LaunchSettings& settings) {
  return settings.agent_path.value_or(own_program());
}

std::vector<std::string> agent_flags(const LaunchSettings& settings) {
  if (!settings.work_parent) return {};
  return {"--work-dir=" + settings.work_parent->string()};
}

std::vector<std::string> wrapped_agent(const LaunchSettings& settings, const std::string& node) {
  std::vector<std::string> words{"/bin/sh",
                                 "-c",
                                 kWrapper,
                                 "sh",
                                 node,
                                 agent_program(settings),
                                 settings.agent_path.value_or("stressrig")};
  append_words(words, agent_flags(settings));
  return words;
}

}  // namespace stressrig
