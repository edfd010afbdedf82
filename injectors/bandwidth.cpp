#include "injectors/link_fault.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_bandwidth(const Injection& injection) {
  return std::make_unique<LinkFault>(injection,
                                     PacketAction{.rate = parse_size(injection.param("rate"))});
}

}  // namespace

FaultKind bandwidth_kind() {
  return on_links({
      .name = "bandwidth",
      .summary = "Limits the traffic between the target node and the others.",
      .params = {{.name = "rate",
                  .type = ParamType::size,
                  .help = "Bytes (not bits) per second, in each direction.",
                  .fallback = "4MB",
                  .min = 1000}},
      .steps_to_show = 20,
      .inject = inject_bandwidth,
  });
}

}  // namespace stressrig
