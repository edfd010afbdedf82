#include "harness/cluster/agent/agent.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/error.h"
#include "core/host/leftovers.h"
#include "core/text.h"
#include "harness/cluster/agent/errands.h"
#include "harness/cluster/agent/job.h"
#include "harness/cluster/agent/reaper.h"
#include "harness/cluster/agent/survey.h"

namespace stressrig {
namespace {

/// How soon the agent notices what no descriptor announces: a grandchild's end, memory over a
/// limit.
constexpr Duration kTick = std::chrono::milliseconds(5);

/// Many agents on one machine would leave the job no CPU at that rate.
Duration tick_at(const Station& station) {
  constexpr int kAgentsAtFullRate = 4;
  return kTick * std::max(station.simulated_nodes / kAgentsAtFullRate, 1);
}

void tidy_machine(const Station& station) {
  if (station.simulated_nodes == 0) remove_leftovers(station.work_parent);
}

class Agent {
 public:
  Agent(Fd keeper, const Station& station, Host host)
      : keeper_(std::move(keeper)),
        station_(&station),
        link_(Fd(STDIN_FILENO), Fd(STDOUT_FILENO), station.node),
        host_(std::move(host)) {}

  void run() {
    std::optional<std::string> failure;
    try {
      while (turn()) {
      }
    } catch (const std::exception& error) {
      failure = error.what();
    }
    if (job_) job_->end();
    job_.reset();
    errands_.reset();
    // First, since whoever sent SIGTERM follows it with SIGKILL.
    if (failure) link_.send(Finished{failure});
    link_.flush();
    grounds_.reset();
    tidy_machine(*station_);
    if (failure) link_.drain(kLongestSilence);
  }

 private:
  /// One turn of the event loop. False when the agent's work is done.
  bool turn() {
    std::vector<pollfd> waits{{.fd = signals_.fd(), .events = POLLIN},
                              {.fd = keeper_.get(), .events = POLLIN}};
    link_.add_waits(waits);
    if (job_) job_->add_waits(waits);
    if (errands_) errands_->add_waits(waits);
    const bool has_errands = errands_ && errands_->any();
    wait_for_any(std::move(waits), job_          ? tick_at(*station_)
                                   : has_errands ? kTick
                                                 : kHeartbeatEvery);

    for (int signal = signals_.take(); signal != 0; signal = signals_.take()) {
      if (signal != SIGCHLD) throw Error("the agent was told to end by {}", signal_name({signal}));
    }
    if (std::string none; read_some(keeper_.get(), none) == ReadState::ended) {
      throw Error("the agent's keeper was killed");
    }
    if (job_) job_->advance();
    if (errands_) errands_->advance();
    const std::vector<Letter> letters = link_.exchange();
    if (link_.silent()) {
      throw Error("the controller was silent for {}", exact_text(kLongestSilence));
    }
    for (const Letter& letter : letters) take(letter.message);
    if (job_ && job_->over()) {
      end_attempt();
      link_.send(AttemptEnded{});
    }
    return !link_.closed();
  }

  void take(const Message& message) {
    if (const auto* beat = std::get_if<Heartbeat>(&message)) {
      link_.send(Heartbeat{beat->sent, monotonic_now(), wall_clock_now()});
      link_.flush();
    } else if (const auto* survey = std::get_if<Survey>(&message)) {
      answer(*survey);
    } else if (const auto* launch = std::get_if<Launch>(&message)) {
      grounds_->settle(*launch);
      job_ = std::make_unique<Job>(*launch, host_, *station_, *grounds_, link_);
      job_->launch();
    } else if (std::holds_alternative<Stop>(message)) {
      end_attempt();
      job_.reset();
      link_.send(Finished{});
    } else if (std::holds_alternative<Collect>(message)) {
      grounds_->hand_over(link_);
      link_.send(Collected{});
    } else if (const auto* errand = std::get_if<Errand>(&message)) {
      if (!errands_) errands_ = std::make_unique<Errands>(*station_, link_);
      if (errand->node == station_->node) errands_->start(*errand);
    } else if (const auto* cancel = std::get_if<CancelErrand>(&message)) {
      if (errands_) errands_->cancel(cancel->id);
    } else if (job_) {
      pass_to_job(message);
    }
  }

  void pass_to_job(const Message& message) {
    if (std::holds_alternative<TakeStacks>(message)) {
      excuse();
      for (const Stacks& stacks : job_->take_stacks()) link_.send(stacks);
    } else if (const auto* request = std::get_if<EndAttempt>(&message)) {
      job_->tell_to_end(*request);
    } else if (const auto* restart = std::get_if<Restart>(&message)) {
      job_->restart(*restart);
    } else if (const auto* news = std::get_if<CueReached>(&message)) {
      job_->hear(*news);
    }
  }

  void answer(const Survey& survey) {
    Surveyed reply{.host = survey_host(survey, host_, station_->work_parent),
                   .agent_pid = getpid()};
    if (station_->node == 0 || survey.all_host) {
      const bool on_loopback = station_->simulated_nodes > 0 && station_->links == nullptr;
      reply.meeting =
          grounds_->set_aside(on_loopback ? std::vector<std::string>() : reply.host.addresses);
    }
    link_.send(reply);
  }

  void excuse() {
    if (job_ && job_->dark()) return;
    link_.send(Busy{});
    link_.flush();
  }

  void end_attempt() {
    excuse();
    if (const auto failure = job_ ? job_->end() : std::nullopt) throw Error("{}", *failure);
  }

  Fd keeper_;
  const Station* station_;
  SignalReader signals_{{SIGCHLD, SIGTERM, SIGINT, SIGHUP}};
  Link link_;
  Host host_;
  std::unique_ptr<Grounds> grounds_ = std::make_unique<Grounds>(*station_);
  std::unique_ptr<Job> job_;
  std::unique_ptr<Errands> errands_;
};

int keep(pid_t agent, const Station& station) {
  prctl(PR_SET_NAME, "stressrig-keep");
  // A scheduler sends it to all, and the agent deals with it.
  std::ignore = std::signal(SIGTERM, SIG_IGN);
  // The controller must see the agent's streams end when the agent does.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(agent, &status, 0));
  end_descendants([](pid_t, const ExitStatus&) {});
  tidy_machine(station);
  return status == 0 ? 0 : 1;
}

/// `survey` runs in the agent, since it may move that into another cgroup.
int serve(const Station& station, const std::function<Host()>& survey) {
  become_subreaper();
  Pipe keeper_alive;
  const pid_t agent = fork();
  if (agent < 0) throw_errno("cannot start the agent");
  if (agent > 0) return keep(agent, station);

  prctl(PR_SET_NAME, "stressrig-agent");
  become_subreaper();
  keeper_alive.writer.close();
  set_nonblocking(keeper_alive.reader.get());
  Agent(std::move(keeper_alive.reader), station, survey()).run();
  return 0;
}

}  // namespace

int run_agent(int node, const fs::path& work_parent) {
  make_folder(work_parent);
  remove_leftovers(work_parent);
  return serve({node, fs::canonical(work_parent)}, [] {
    Host host;
    host.set_no_switch("stressrig does not touch the firewall or the interfaces of a real node");
    return host;
  });
}

int run_simulated_agent(const Station& station, const Host& host) {
  return serve(station, [&] { return host; });
}

}  // namespace stressrig
