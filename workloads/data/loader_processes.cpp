#include "workloads/data/loader_processes.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "probe/stressrig_probe.h"

namespace stressrig::workload {
namespace {

/// Runs the `body` of a loader process. Prints any exception, prefixed with `name`.
int run_as(int role, const std::string& name, const std::function<void()>& body) {
  prctl(PR_SET_NAME, role == STRESSRIG_LOADER_MANAGER ? "loader-manager" : "loader-worker");
  stressrig_role(role);
  try {
    body();
    return 0;
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, fmt::format("{}: {}\n", name, error.what()));
    return 1;
  }
}

void work(const Channel& manager, const std::string& name, const ReadBatch& read_batch) {
  manager.send(MessageKind::ready);
  std::string files;
  std::string no_body;
  for (auto job = manager.receive(no_body); job.kind == MessageKind::get;
       job = manager.receive(no_body)) {
    MessageKind answer = MessageKind::batch;
    try {
      read_batch(job.number, files);
    } catch (const Error& error) {
      answer = MessageKind::failure;
      files = fmt::format("{}: {}", name, error.what());
    }
    manager.send(answer, job.number, files);
  }
}

class Manager {
 public:
  Manager(const Channel& trainer, const std::vector<Channel>& workers, int64_t batches)
      : trainer_(&trainer), workers_(&workers), batches_(batches), busy_(workers.size(), true) {}

  void run(int64_t first) {
    for (int64_t batch = first; batch < first + std::ssize(*workers_); ++batch) {
      collect(static_cast<size_t>(batch) % workers_->size(), batch);
    }
    try {
      trainer_->send(MessageKind::ready);
      for (auto asked = trainer_->receive(body_); asked.kind == MessageKind::get;
           asked = trainer_->receive(body_)) {
        const MessageKind answer = fetch(asked.number);
        trainer_->send(answer, asked.number, body_);
      }
    } catch (const ChannelClosed&) {  // NOLINT(bugprone-empty-catch)
      // The trainer has exited. It reports its own error if it can, so the loader prints none.
    }
    stop_workers();
  }

 private:
  /// Receives a worker's answer into `body_`, and asks the worker for batch `next`.
  MessageKind collect(size_t worker, int64_t next) {
    const MessageKind answer = (*workers_)[worker].receive(body_).kind;
    busy_[worker] = next < batches_;
    if (busy_[worker]) (*workers_)[worker].send(MessageKind::get, next);
    return answer;
  }

  MessageKind fetch(int64_t batch) {
    for (size_t i = 0; i < workers_->size(); ++i) {
      if ((*workers_)[i].hung_up()) return lost(i);
    }
    const size_t worker = static_cast<size_t>(batch) % workers_->size();
    try {
      return collect(worker, batch + static_cast<int64_t>(workers_->size()));
    } catch (const ChannelClosed&) {
      return lost(worker);
    }
  }

  MessageKind lost(size_t worker) {
    body_ = fmt::format("loader worker {} exited unexpectedly or closed its connection", worker);
    return MessageKind::lost;
  }

  void stop_workers() {
    for (size_t i = 0; i < workers_->size(); ++i) {
      try {
        if (busy_[i]) collect(i, batches_);
        (*workers_)[i].send(MessageKind::stop);
      } catch (const ChannelClosed&) {  // NOLINT(bugprone-empty-catch): it has stopped already
      }
    }
  }

  const Channel* trainer_;
  const std::vector<Channel>* workers_;
  int64_t batches_;
  std::vector<bool> busy_;
  std::string body_;
};

}  // namespace

LoaderProcesses::LoaderProcesses(int workers, int64_t first, int64_t end,
                                 const ReadBatch& read_batch) {
  std::vector<Channel> to_workers;
  std::vector<int> manager_fds;
  for (int i = 0; i < workers; ++i) {
    const std::string name = fmt::format("loader worker {}", i);
    auto ends = Channel::connect(name, "loader manager");
    const auto body = [&] { work(ends.second, name, read_batch); };
    children_.push_back(
        fork_into([&] { return run_as(STRESSRIG_LOADER_WORKER, name, body); }, {ends.second.fd()}));
    manager_fds.push_back(ends.first.fd());
    to_workers.push_back(std::move(ends.first));
  }
  auto ends = Channel::connect("loader manager", "trainer");
  manager_fds.push_back(ends.second.fd());
  const auto body = [&] { Manager(ends.second, to_workers, end).run(first); };
  children_.push_back(fork_into(
      [&] { return run_as(STRESSRIG_LOADER_MANAGER, "loader manager", body); }, manager_fds));
  to_workers.clear();
  ends.second.close();
  manager_ = std::make_unique<Channel>(std::move(ends.first));
  std::string no_body;
  manager_->receive(no_body);
}

void LoaderProcesses::get(int64_t batch, std::string& files) {
  manager_->send(MessageKind::get, batch);
  const MessageKind answer = manager_->receive(files).kind;
  if (answer == MessageKind::lost) throw LoaderLost("{}", files);
  if (answer != MessageKind::batch) throw Error("{}", files);
}

void LoaderProcesses::abandon() {
  for (const pid_t child : children_) kill(child, SIGKILL);
  for (const pid_t child : children_) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
}

void LoaderProcesses::finish() {
  manager_->send(MessageKind::stop);
  for (const pid_t child : children_) waitpid(child, nullptr, 0);
}

}  // namespace stressrig::workload
