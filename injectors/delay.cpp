#include "injectors/link_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_delay(const Injection& injection) {
  return std::make_unique<LinkFault>(
      injection, PacketAction{.delay = parse_duration(injection.param("delay"))});
}

}  // namespace

FaultKind delay_kind() {
  return on_links({
      .name = "delay",
      .summary = "Delays the packets between the target node and the others.",
      .params = {{.name = "delay",
                  .type = ParamType::duration,
                  .help = "The added latency in each direction.",
                  .fallback = "20ms",
                  .min = 0.0001,
                  .max = 60}},
      .steps_to_show = 20,
      .inject = inject_delay,
  });
}

}  // namespace stressrig
