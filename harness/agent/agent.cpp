#include "harness/agent/agent.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/error.h"
#include "harness/agent/job.h"
#include "harness/agent/reaper.h"
#include "harness/agent/survey.h"
#include "harness/host/leftovers.h"

namespace stressrig {
namespace {

/// How soon the agent notices what no descriptor announces: a grandchild's end, memory over a
/// limit.
constexpr Duration kTick = std::chrono::milliseconds(5);

class Agent {
 public:
  Agent(Fd keeper, fs::path work_parent)
      : keeper_(std::move(keeper)),
        work_parent_(std::move(work_parent)),
        link_(Fd(STDIN_FILENO), Fd(STDOUT_FILENO)) {}

  void run() {
    Finished finished;
    try {
      while (turn()) {
      }
    } catch (const std::exception& error) {
      finished.error = error.what();
    }
    if (const auto failure = job_ ? job_->end() : std::nullopt; !finished.error) {
      finished.error = failure;
    }
    job_.reset();
    remove_leftovers(work_parent_);
    link_.send(finished);
    link_.drain(kLongestSilence);
  }

 private:
  /// One turn of the event loop. False when the agent's work is done.
  bool turn() {
    std::vector<pollfd> waits{{.fd = signals_.fd(), .events = POLLIN},
                              {.fd = keeper_.get(), .events = POLLIN}};
    link_.add_waits(waits);
    if (job_) job_->add_waits(waits);
    wait_for_any(std::move(waits), kTick);

    for (int signal = signals_.take(); signal != 0; signal = signals_.take()) {
      if (signal != SIGCHLD) throw Error("the agent was told to end by {}", signal_name({signal}));
    }
    if (std::string none; read_some(keeper_.get(), none) == ReadState::ended) {
      throw Error("the agent's keeper was killed");
    }
    if (job_) job_->advance();
    const std::vector<Message> messages = link_.exchange();
    if (link_.silent()) {
      throw Error("the controller was silent for {}", exact_text(kLongestSilence));
    }
    if (!std::ranges::all_of(messages, [this](const Message& message) { return take(message); })) {
      return false;
    }
    if (job_ && job_->over()) {
      end_attempt();
      link_.send(AttemptEnded{});
    }
    return !link_.closed();
  }

  /// False if it is the last.
  bool take(const Message& message) {
    if (const auto* survey = std::get_if<Survey>(&message)) {
      link_.send(survey_host(*survey, host_, work_parent_));
    }
    if (const auto* launch = std::get_if<Launch>(&message)) {
      job_.emplace(*launch, host_, work_parent_, link_).launch();
    }
    if (std::holds_alternative<TakeStacks>(message) && job_) {
      for (const Stacks& stacks : job_->take_stacks()) link_.send(stacks);
    }
    if (const auto* request = std::get_if<EndAttempt>(&message); request != nullptr && job_) {
      job_->tell_to_end(*request);
    }
    if (const auto* restart = std::get_if<Restart>(&message); restart != nullptr && job_) {
      job_->restart(restart->action);
    }
    if (!std::holds_alternative<Stop>(message)) return true;
    end_attempt();
    if (job_) job_->hand_over_work();
    return false;
  }

  void end_attempt() {
    if (const auto failure = job_ ? job_->end() : std::nullopt) throw Error("{}", *failure);
  }

  Fd keeper_;
  fs::path work_parent_;
  SignalReader signals_{{SIGCHLD, SIGTERM, SIGINT, SIGHUP}};
  Link link_;
  Host host_;
  std::optional<Job> job_;
};

int keep(pid_t agent, const fs::path& work_parent) {
  prctl(PR_SET_NAME, "stressrig-keep");
  // The controller must see the agent's streams end when the agent does.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(agent, &status, 0));
  end_descendants([](pid_t, const ExitStatus&) {});
  remove_leftovers(work_parent);
  return status == 0 ? 0 : 1;
}

}  // namespace

int run_agent(const fs::path& work_parent) {
  remove_leftovers(work_parent);
  become_subreaper();
  Pipe keeper_alive;
  const pid_t agent = fork();
  if (agent < 0) throw_errno("cannot start the agent");
  if (agent > 0) return keep(agent, work_parent);

  prctl(PR_SET_NAME, "stressrig-agent");
  become_subreaper();
  keeper_alive.writer.close();
  set_nonblocking(keeper_alive.reader.get());
  Agent(std::move(keeper_alive.reader), work_parent).run();
  return 0;
}

}  // namespace stressrig
