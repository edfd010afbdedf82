#include "injectors/link_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_packet_loss(const Injection& injection) {
  return std::make_unique<LinkFault>(
      injection, PacketAction{.loss = parse_real(injection.param("probability"))});
}

}  // namespace

FaultKind packet_loss_kind() {
  return on_links({
      .name = "packet_loss",
      .summary = "Drops some of the packets between the target node and the others.",
      .params = {{.name = "probability",
                  .type = ParamType::real,
                  .help = "The probability that each packet is dropped.",
                  .fallback = "0.05",
                  .min = 1e-6,
                  .max = 1}},
      .steps_to_show = 60,
      .inject = inject_packet_loss,
  });
}

}  // namespace stressrig
