#include "harness/agent/job.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

#include "core/error.h"
#include "harness/agent/reaper.h"
#include "harness/host/installation.h"

namespace stressrig {
namespace {

/// How long a loader may outlive the last trainer, to say what it has to say.
constexpr Duration kLinger = std::chrono::seconds(1);

/// A bound socket that never listens. The kernel hands its port to nobody else, yet rank 0 can
/// bind it too, so two runs cannot pick the same one.
Fd reserve_port() {
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in any_port{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  if (!fd || bind(fd.get(), reinterpret_cast<const sockaddr*>(&any_port), sizeof any_port) != 0 ||
      setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
    throw_errno("cannot reserve a port on 127.0.0.1");
  }
  return fd;
}

int port_of(const Fd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

/// A rank with a private /dev/shm could not see pages in the host's.
fs::path page_parent(const Launch& plan) {
  const bool private_shm =
      std::ranges::find(plan.limits, Resource::shm, &Limit::resource) != plan.limits.end();
  return private_shm ? temporary_folder() : shared_memory_folder();
}

}  // namespace

Job::Job(Launch plan, const Host& host, const fs::path& work_parent, Link& link)
    : plan_(std::move(plan)),
      host_(&host),
      reporter_(link, host_name()),
      pages_(page_parent(plan_)),
      work_(work_parent),
      reserved_port_(reserve_port()) {}

Job::~Job() {
  end_descendants([](pid_t, const ExitStatus&) {});
}

Command Job::command() const {
  if (!fs::exists(probe_library())) {
    throw Error("{} is missing; install stressrig again", probe_library().string());
  }
  // LD_PRELOAD cannot name a path with a space or a colon, as the installation's may have.
  const fs::path probe = pages_.path() / probe_library().filename();
  fs::create_symlink(probe_library(), probe);
  const char* users_preload = std::getenv("LD_PRELOAD");
  const std::string ranks = std::to_string(plan_.ranks);
  Command command{
      .argv = plan_.workload_arguments,
      .env = {{"LD_PRELOAD",
               probe.string() + (users_preload != nullptr ? std::string(":") + users_preload : "")},
              {"MASTER_ADDR", "127.0.0.1"},
              {"MASTER_PORT", std::to_string(port_of(reserved_port_))},
              {"WORLD_SIZE", ranks},
              {"LOCAL_WORLD_SIZE", ranks},
              {"NPROC_PER_NODE", ranks},
              {"NODE_RANK", "0"},
              {"NNODES", "1"},
              {"TORCHELASTIC_USE_AGENT_STORE", "False"},
              {"STRESSRIG_WORK_DIR", work_.path()}}};
  command.argv.insert(command.argv.begin(), workload_program());
  return command;
}

void Job::launch() {
  const Command common = command();
  for (int number = 0; number < plan_.ranks; ++number) {
    ranks_.push_back(std::make_unique<Rank>(number, plan_, *host_, pages_.path(), reporter_));
  }
  conductor_.emplace(plan_, ranks_, host_->features(), work_.path(), reporter_);
  for (const auto& rank : ranks_) rank->launch(common);
}

void Job::note_end(pid_t pid, const ExitStatus& status) {
  for (const auto& rank : ranks_) rank->table().note_end(pid, status);
}

void Job::advance() {
  reap([this](pid_t pid, const ExitStatus& status) { note_end(pid, status); });
  for (const auto& rank : ranks_) rank->observe();
  if (conductor_) conductor_->advance();
  if (!trainers_ended_at_ && std::ranges::none_of(ranks_, &Rank::trainer_running)) {
    trainers_ended_at_ = monotonic_now();
  }
  if (monotonic_now() >= next_tick_) {
    reporter_.observe(std::nullopt, Tick{});
    next_tick_ = monotonic_now() + kHeartbeatEvery;
  }
}

bool Job::over() const {
  const auto empty = [](const auto& rank) { return rank->processes().empty(); };
  return trainers_ended_at_ &&
         (std::ranges::all_of(ranks_, empty) || monotonic_now() > *trainers_ended_at_ + kLinger);
}

std::optional<std::string> Job::end() {
  std::optional<std::string> failure;
  try {
    if (conductor_) conductor_->conclude();
  } catch (const Error& error) {
    failure = error.what();
  }
  for (const auto& rank : ranks_) rank->table().condemn_the_living();
  end_descendants([this](pid_t pid, const ExitStatus& status) { note_end(pid, status); });
  for (const auto& rank : ranks_) rank->observe(true);
  return failure;
}

void Job::add_waits(std::vector<pollfd>& waits) const {
  for (const auto& rank : ranks_) rank->add_waits(waits);
}

}  // namespace stressrig
