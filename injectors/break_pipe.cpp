#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "injectors/fault.h"
#include "probe/own_sockets.h"

namespace stressrig {
namespace {

class BreakPipe : public Fault {
 public:
  explicit BreakPipe(const Injection& injection)
      : target_(injection.target),
        victim_(&target_->process(injection.plan->process)),
        through_probe_(injection.host->no_pidfd_getfd.has_value()) {
    if (through_probe_) {
      target_->page().cut.done = false;
      target_->page().cut.wanted = true;
    } else {
      shut_from_outside();
    }
  }

  Effect poll() override {
    if (through_probe_) {
      if (!target_->page().cut.done) return {.pending = true};
      shut_ = target_->page().cut.hits.count;
    }
    if (shut_ == 0) {
      throw Error("pid {} has no connection to another process of its rank", victim_->pid());
    }
    return {.evidence = fmt::format("shut {} socket{} of pid {}", shut_, shut_ == 1 ? "" : "s",
                                    victim_->pid())};
  }

 private:
  void shut_from_outside() {
    const std::vector<const Process*> family = target_->processes();
    // All are borrowed first: the victim may exit as soon as one is shut.
    std::vector<Fd> sockets;
    for (const int number : victim_->descriptors()) {
      Fd fd = number > STDERR_FILENO ? victim_->borrow_descriptor(number) : Fd();
      const pid_t peer = fd ? probe::unix_stream_peer(fd.get()) : 0;
      if (std::ranges::find(family, peer, &Process::pid) != family.end()) {
        sockets.push_back(std::move(fd));
      }
    }
    for (const Fd& socket : sockets) shut_ += shutdown(socket.get(), SHUT_RDWR) == 0 ? 1 : 0;
  }

  Target* target_;
  const Process* victim_;
  bool through_probe_;
  int64_t shut_ = 0;
};

Mechanism mechanism(const HostFeatures& host, Role role) {
  if (!host.no_pidfd_getfd) return {"pidfd_getfd"};
  if (role == Role::trainer) return {"probe"};
  return {.why = host.no_pidfd_getfd,
          .advice =
              "target the trainer, or ask for Linux 5.6 or later with pidfd_getfd allowed "
              "(in a container: the capability SYS_PTRACE)"};
}

}  // namespace

FaultKind break_pipe_kind() {
  return {
      .name = "break_pipe",
      .summary = "Shuts the target's connections to the other processes of its rank.",
      .causes = {Cause::ipc_broken},
      .needs_loader_processes = true,
      .mechanism = mechanism,
      .inject = make_fault<BreakPipe>,
  };
}

}  // namespace stressrig
