#include "harness/launch/agent_session.h"

#include <unistd.h>

#include <csignal>

#include "core/error.h"
#include "core/process.h"
#include "harness/host/installation.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// Removing a large data set takes a while.
constexpr Duration kLongestCleanUp = 60s;

pid_t start_agent(const fs::path& work_parent, int input, int output) {
  // In a session of its own, so that Ctrl-C reaches only the controller, which ends things in
  // order.
  return spawn({.argv = {own_program(), "agent", "--work-dir", work_parent},
                .input = input,
                .output = output,
                .errors = STDERR_FILENO,
                .before_exec = [] { setsid(); }});
}

}  // namespace

AgentSession::AgentSession(const fs::path& work_parent, Pipe to_agent, Pipe from_agent)
    : keeper_(start_agent(work_parent, to_agent.reader.get(), from_agent.writer.get())),
      link_(std::move(from_agent.reader), std::move(to_agent.writer)) {}

AgentSession::~AgentSession() {
  // An agent that no longer answers will not see us hang up. Its keeper cleans up once it is dead.
  if (link_.silent()) {
    const std::vector<pid_t> below = descendants_of(keeper_.pid());
    if (const auto agent = below.empty() ? std::nullopt : Process::find(below.front())) {
      agent->send_signal(SIGKILL);
    }
  }
  link_.hang_up();
  keeper_.wait(kLongestCleanUp);
}

std::vector<Message> AgentSession::exchange(Duration longest, int interrupt) {
  if (monotonic_now() >= next_heartbeat_) {
    link_.send(Heartbeat{});
    next_heartbeat_ = monotonic_now() + kHeartbeatEvery;
  }
  std::vector<pollfd> waits{{.fd = interrupt, .events = POLLIN}};
  link_.add_waits(waits);
  wait_for_any(std::move(waits), longest);
  std::vector<Message> messages = link_.exchange();
  if (messages.empty() && link_.closed()) throw Error("the agent died");
  return messages;
}

std::vector<Message> AgentSession::receive(Duration longest, int interrupt) {
  std::vector<Message> messages = exchange(longest, interrupt);
  if (link_.silent()) throw Error("the agent was silent for {}", exact_text(kLongestSilence));
  return messages;
}

std::optional<HostReport> AgentSession::survey(const Survey& survey, int interrupt) {
  link_.send(survey);
  for (const Duration deadline = monotonic_now() + kLongestSurvey; monotonic_now() < deadline;) {
    for (const Message& message : exchange(kHeartbeatEvery, interrupt)) {
      if (const auto* report = std::get_if<HostReport>(&message)) return *report;
      if (const auto* finished = std::get_if<Finished>(&message)) {
        throw Error("{}", finished->error.value_or("the agent left"));
      }
    }
    if (pollfd pending{.fd = interrupt, .events = POLLIN}; poll(&pending, 1, 0) > 0) {
      return std::nullopt;
    }
  }
  throw Error("the agent did not answer within {}", exact_text(kLongestSurvey));
}

}  // namespace stressrig
