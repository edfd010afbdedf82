#include "harness/agent/job.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "harness/agent/reaper.h"
#include "harness/agent/user_command.h"
#include "harness/host/installation.h"
#include "injectors/file_fault.h"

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
      reporter_(
          host_name(), [&link](const Message& message) { link.send(message); },
          [&link] { return link.backlog_bytes() > size_t{8} << 20; }),
      pages_(page_parent(plan_), Custody::own),
      work_(work_parent),
      reserved_port_(reserve_port()),
      monitor_(pages_, getpid(), reporter_) {
  monitor_.fetch_output = [this] { fetch_output(); };
  monitor_.on_ended = tidy_after;
  monitor_.on_joined = [this](const Member& member) {
    const auto number = static_cast<size_t>(member.rank.value_or(plan_.ranks));
    if (running_ && number < ranks_.size() && !member.dying()) ranks_[number]->admit(member.pid);
  };
  // An earlier attempt's weights are no final ones, also if this attempt leaves none.
  monitor_.on_restarted = [this](int rank) {
    if (plan_.keep_in) {
      unlink(fmt::format("{}/{}{}", *plan_.keep_in, probe::kWeightsPrefix, rank).c_str());
    }
  };
  if (plan_.command && plan_.command->progress) {
    monitor_.use_progress_pattern(*plan_.command->progress);
  }
}

Job::~Job() {
  end_descendants([](pid_t, const ExitStatus&) {});
}

Command Job::command_for(std::optional<int> rank) const {
  const std::string ranks = std::to_string(plan_.ranks);
  Command command{.argv = plan_.workload_arguments,
                  .env = {{"MASTER_ADDR", "127.0.0.1"},
                          {"MASTER_PORT", std::to_string(port_of(reserved_port_))},
                          {"NPROC_PER_NODE", ranks},
                          {"NODE_RANK", "0"},
                          {"NNODES", "1"},
                          {"STRESSRIG_WORK_DIR", work_.path()}}};
  if (rank) {
    command.env["RANK"] = command.env["LOCAL_RANK"] = std::to_string(*rank);
    command.env["WORLD_SIZE"] = command.env["LOCAL_WORLD_SIZE"] = ranks;
    command.env["TORCHELASTIC_USE_AGENT_STORE"] = "False";
    command.env["TORCHELASTIC_RESTART_COUNT"] = std::to_string(restarts_);
  }
  if (plan_.command) {
    command = expand_command(*plan_.command, command.env, restarts_ > 0);
  } else {
    command.argv.insert(command.argv.begin(), workload_program());
  }
  pages_.add_variables(command.env);
  return command;
}

void Job::start(Rank* rank) {
  const auto number = rank != nullptr ? std::optional(rank->number()) : std::nullopt;
  Command command = command_for(number);
  Pipe output;
  command.output = command.errors = output.writer.get();
  command.before_exec = [&] {
    setsid();
    become_part_of_job();
    if (rank != nullptr) rank->before_exec();
    // Those of a launcher around stressrig would make the job's own launcher pass for a rank.
    for (const char* name : {"RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE",
                             "OMPI_COMM_WORLD_RANK", "PMI_RANK"}) {
      if (!command.env.contains(name)) unsetenv(name);
    }
  };
  const pid_t pid = spawn(command);
  set_nonblocking(output.reader.get());
  outputs_.push_back({number, std::move(output.reader)});
  const int variable = number.value_or(probe::kNoRank);
  monitor_.add_launched(pid, number, {variable, variable});
  if (rank != nullptr) rank->admit(pid);
}

void Job::launch() {
  for (int number = 0; number < plan_.ranks; ++number) {
    ranks_.push_back(std::make_unique<Rank>(number, plan_, *host_, monitor_, reporter_));
  }
  pages_.ask_for(plan_.scrutiny);
  if (plan_.keep_in && plan_.keep_weights) pages_.ask_for_weights(*plan_.keep_in);
  if (const auto checkpoints = plan_.command ? plan_.command->checkpoint_path : std::nullopt) {
    for (const auto& rank : ranks_) {
      set_pattern(rank->page().checkpoints, *checkpoints, work_.path());
    }
  }
  const Site site{&host_->features(), &pages_.node(), work_.path(), port_of(reserved_port_)};
  Conductor& conductor = conductor_.emplace(plan_, ranks_, site, monitor_, reporter_);
  monitor_.on_line = [&conductor](const std::string& line) { conductor.see_line(line); };
  start_all();
}

void Job::restart(const Action& action) {
  ++restarts_;
  outputs_.clear();
  ended_at_.reset();
  told_to_end_by_.reset();
  monitor_.begin_attempt();
  monitor_.note_action(action);
  // Undoes the last attempt's faults and arms this one's, before any process can meet either.
  if (conductor_) conductor_->advance();
  start_all();
}

void Job::start_all() {
  running_ = true;
  if (plan_.command && plan_.command->per_node) return start(nullptr);
  for (const auto& rank : ranks_) start(rank.get());
}

void Job::fetch_output() {
  for (Output& output : outputs_) {
    // One read empties a pipe, so it gets all that a process wrote before it ended.
    std::string bytes;
    if (output.pipe && read_some(output.pipe.get(), bytes) == ReadState::ended) output.pipe.close();
    if (!bytes.empty()) monitor_.take_output(output.rank, 0, bytes);
  }
}

void Job::advance() {
  reap([this](pid_t pid, const ExitStatus& status) { monitor_.note_end(pid, status); });
  monitor_.observe();
  if (!running_) return;
  const uint64_t reports = monitor_.reports_read();
  for (const auto& rank : ranks_) rank->enforce_memory_limit();
  if (conductor_) conductor_->advance();
  monitor_.admit(reports);
  if (!ended_at_ && !monitor_.running()) ended_at_ = monotonic_now();
}

bool Job::over() const {
  const auto empty = [](const auto& rank) { return rank->processes().empty(); };
  if (!running_) return false;
  if (told_to_end_by_ && monotonic_now() >= *told_to_end_by_) return true;
  return ended_at_ &&
         (std::ranges::all_of(ranks_, empty) || monotonic_now() > *ended_at_ + kLinger);
}

void Job::tell_to_end(const EndAttempt& request) {
  if (!running_ || told_to_end_by_ || ended_at_) return;
  told_to_end_by_ = monotonic_now() + request.grace;
  if (request.action) monitor_.note_action(*request.action);
  if (!request.warning) return;
  // From here on, however they end is the harness's doing.
  monitor_.table().condemn_the_living();
  for (const auto& rank : ranks_) {
    if (rank->has(Role::trainer)) rank->process(Role::trainer).send_signal(request.warning->number);
  }
}

void Job::hand_over_work() const {
  if (!plan_.keep_in) return;
  const fs::path kept = fs::path(*plan_.keep_in) / kKeptWork;
  if (rename(work_.path().c_str(), kept.c_str()) != 0) {
    throw_errno("cannot move the work folder to {}", kept.string());
  }
}

std::optional<std::string> Job::end() {
  std::optional<std::string> failure;
  try {
    if (conductor_) conductor_->conclude();
  } catch (const Error& error) {
    failure = error.what();
  }
  running_ = false;
  monitor_.table().condemn_the_living();
  end_descendants([this](pid_t pid, const ExitStatus& status) { monitor_.note_end(pid, status); });
  monitor_.observe(true);
  return failure;
}

void Job::add_waits(std::vector<pollfd>& waits) const {
  waits.push_back({.fd = pages_.doorbell(), .events = POLLIN});
  for (const Output& output : outputs_) {
    waits.push_back({.fd = output.pipe.get(), .events = POLLIN});
  }
}

}  // namespace stressrig
