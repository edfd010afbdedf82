#include "harness/cluster/agent/errands.h"

#include <unistd.h>

#include <csignal>

#include "core/error.h"
#include "core/host/installation.h"
#include "core/secrets/secrets.h"
#include "core/spawn.h"
#include "harness/cluster/agent/rank.h"
#include "harness/cluster/agent/reaper.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostOutput = size_t{256} << 10;
constexpr Duration kThrottlePeriod = 40ms;
constexpr Bytes kNarrowLink = kMiB * 8;

Command command_for(const Errand& errand, const Station& station) {
  Command command{.argv = errand.words, .env = errand.env};
  if (errand.program != Program::named) {
    command.argv.insert(command.argv.begin(),
                        errand.program == Program::workload ? workload_program() : own_program());
  }
  add_simulation_variables(station, command.env);
  command.before_exec = [] {
    setsid();
    become_part_of_job();
  };
  return command;
}

}  // namespace

Errands::~Errands() {
  if (any()) end_descendants([](pid_t, const ExitStatus&) {});
}

void Errands::start(const Errand& errand) {
  try {
    Pipe output;
    Command command = command_for(errand, *station_);
    command.output = command.errors = output.writer.get();
    set_nonblocking(output.reader.get());
    running_.push_back({errand, spawn(command), std::move(output.reader)});
  } catch (const Error& error) {
    return link_->send(
        ErrandDone{errand.id, fmt::format("could not be started: {}", error.what())});
  }
  if (!errand.narrow_link_to || station_->links == nullptr) return;
  LinkRule& rule = station_->links->front();
  rule.node = station_->node;
  rule.peer = *errand.narrow_link_to;
  rule.treatment = {.rate = kNarrowLink};
  rule.active = true;
}

void Errands::finish(std::list<Running>::iterator running, std::optional<std::string> failure,
                     bool cancelled) {
  if (running->errand.narrow_link_to && station_->links != nullptr) {
    station_->links->front().active = false;
  }
  kill(-running->pid, SIGKILL);
  if (running->pipe) read_some(running->pipe.get(), running->output);
  if (running->errand.program == Program::named) {
    secrets().learn_words(running->errand.words);
    secrets().hide(running->output);
  }
  link_->send(
      ErrandDone{running->errand.id, std::move(failure), cancelled, std::move(running->output)});
  running_.erase(running);
}

void Errands::cancel(int id) {
  const auto found =
      std::ranges::find(running_, id, [](const Running& each) { return each.errand.id; });
  if (found != running_.end()) finish(found, "was ended, as another rank had failed", true);
}

void Errands::advance() {
  reap([this](pid_t pid, const ExitStatus& status) {
    tidy_after(pid);
    const auto found = std::ranges::find(running_, pid, &Running::pid);
    if (found != running_.end()) {
      finish(found, status.failed() ? std::optional(status.describe()) : std::nullopt);
    }
  });
  for (auto next = running_.begin(); next != running_.end();) {
    const auto running = next++;
    std::string& output = running->output;
    if (running->pipe && read_some(running->pipe.get(), output) == ReadState::ended) {
      running->pipe.close();
    }
    output.erase(0, output.size() - std::min(output.size(), kMostOutput));
    const Duration age = monotonic_now() - running->began;
    if (age > running->errand.timeout) {
      finish(running, "hung, and was ended after " + rounded_text(running->errand.timeout));
    } else if (running->errand.throttled) {
      kill(-running->pid, age % kThrottlePeriod < kThrottlePeriod / 4 ? SIGCONT : SIGSTOP);
    }
  }
}

void Errands::add_waits(std::vector<pollfd>& waits) const {
  for (const Running& running : running_) {
    waits.push_back({.fd = running.pipe.get(), .events = POLLIN});
  }
}

}  // namespace stressrig
