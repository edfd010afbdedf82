#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "core/error.h"
#include "injectors/fault.h"

namespace stressrig {
namespace {

class PortInUse : public Fault {
 public:
  explicit PortInUse(const Injection& injection)
      : page_(injection.site.page),
        port_(injection.has("port") ? static_cast<int>(parse_integer(injection.param("port")))
                                    : injection.site.master_port),
        listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(static_cast<uint16_t>(port_)),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (!listener_) throw_errno("cannot make a socket");
    const int on = 1;
    setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0) {
      throw_errno("cannot listen on 127.0.0.1:{}", port_);
    }
  }

  Effect poll() override {
    refused_ = refused_ || page_->refused_port == port_;
    if (!refused_) return {};
    return {.evidence = fmt::format("the job could not bind port {}, which was taken", port_)};
  }

 private:
  probe::NodePage* page_;
  int port_;
  Fd listener_;
  bool refused_ = false;
};

std::optional<ValidationError> check_port_in_use(const PlannedFault& fault) {
  if ((fault.at.step || fault.at.epoch) && !fault.params.contains("port")) {
    return ValidationError{
        "at", "the job has already bound its port by then; remove 'at', or give another 'port'"};
  }
  if (fault.ranks.size() == 1) return std::nullopt;
  return ValidationError{"target", "a node's ranks share its ports, so name one rank"};
}

}  // namespace

FaultKind port_in_use_kind() {
  return {
      .name = "port_in_use",
      .summary = "Listens on the job's port on 127.0.0.1 and never answers, as a stale job does.",
      .params = {{.name = "port",
                  .type = ParamType::integer,
                  .help = "The port to occupy. The default is MASTER_PORT.",
                  .min = 1024,
                  .max = 65535}},
      .roles = {Role::trainer},
      .causes = {Cause::rendezvous},
      // The fault hits whichever process serves the rendezvous store.
      .has_no_culprit = true,
      .stops_steps = true,
      .needs_no_process = true,
      .check = check_port_in_use,
      .mechanism = [](const HostFeatures&, Role) { return Mechanism{"listener"}; },
      .inject = make_fault<PortInUse>,
  };
}

}  // namespace stressrig
