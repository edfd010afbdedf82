#include "injectors/socket_fault.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "probe/own_sockets.h"

namespace stressrig {

namespace {

probe::Peers peers_of(const NodeResources& site) {
  probe::Peers peers{};
  for (const std::string& text : site.peer_addresses) {
    const std::string full = text.find(':') == std::string::npos ? "::ffff:" + text : text;
    if (peers.count < peers.addresses.size() &&
        inet_pton(AF_INET6, full.c_str(), peers.addresses.at(peers.count).data()) == 1) {
      ++peers.count;
    }
  }
  return peers;
}

}  // namespace

SocketFault::SocketFault(const Injection& injection, Which which)
    : target_(injection.target),
      victim_(&target_->process(injection.plan->process)),
      tcp_(which == Which::tcp),
      through_probe_(injection.site.host->no_pidfd_getfd.has_value()) {
  if (!through_probe_) {
    cut_from_outside(peers_of(injection.site));
    return;
  }
  probe::CutRule& rule = target_->page().cut;
  rule.peers = peers_of(injection.site);
  rule.tcp = tcp_;
  rule.hits.clear();
  rule.done = false;
  rule.wanted = true;
}

Effect SocketFault::poll() {
  if (through_probe_) {
    if (!target_->page().cut.done) return {.pending = true};
    cut_ = target_->page().cut.hits.count;
    through_probe_ = false;
  }
  if (cut_ == 0) {
    throw Error(
        "pid {} has no {}", victim_->pid(),
        tcp_ ? "TCP connection within the job" : "connection to another process of its rank");
  }
  return {.evidence = fmt::format("{} {} socket{} of pid {}", tcp_ ? "reset" : "shut", cut_,
                                  cut_ == 1 ? "" : "s", victim_->pid())};
}

void SocketFault::cut_from_outside(const probe::Peers& peers) {
  const std::vector<const Process*> family = target_->processes();
  // Duplicate all sockets first, because the victim may exit as soon as one is cut.
  std::vector<Fd> sockets;
  for (const int number : victim_->descriptors()) {
    Fd fd = number > STDERR_FILENO ? victim_->borrow_descriptor(number) : Fd();
    if (struct stat kind{}; !fd || fstat(fd.get(), &kind) != 0 || !S_ISSOCK(kind.st_mode)) continue;
    const pid_t peer = probe::unix_stream_peer(fd.get());
    if (tcp_ || std::ranges::find(family, peer, &Process::pid) != family.end()) {
      sockets.push_back(std::move(fd));
    }
  }
  cut_ = std::ranges::count_if(sockets, [&](const Fd& socket) {
    return tcp_ ? probe::reset_if_within_job(socket.get(), peers)
                : shutdown(socket.get(), SHUT_RDWR) == 0;
  });
}

Mechanism socket_mechanism(const HostFeatures& host, Role role) {
  if (!host.no_pidfd_getfd) return {"pidfd_getfd"};
  if (role == Role::trainer) return {"probe"};
  return {.why = host.no_pidfd_getfd,
          .advice =
              "target the trainer, or ask for Linux 5.6 or later with pidfd_getfd allowed "
              "(in a container: the capability SYS_PTRACE)"};
}

}  // namespace stressrig
