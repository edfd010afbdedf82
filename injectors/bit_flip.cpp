#include "injectors/in_process_injector.h"

namespace stressrig {
namespace {

std::unique_ptr<Fault> inject_bit_flip(const Injection& injection) {
  return request_in_process_fault(injection,
                                  {.fault_type = probe::InProcessRule::InProcessFault::bit_flip,
                                   .number = parse_integer(injection.param("bit"))});
}

std::optional<BlindSpot> blind_spot(const DetectionSetup& setting) {
  if (setting.ranks == 1) return BlindSpot{"one rank has no replica to be compared with", true};
  if (!setting.has_digests) {
    return BlindSpot{"weights are compared only with 'observe: {digest_every: N}'", true};
  }
  if (setting.ranks == 2) {
    return BlindSpot{"with only two replicas, either one may be the corrupted one"};
  }
  return std::nullopt;
}

}  // namespace

FaultKind bit_flip_kind() {
  return in_process_kind({
      .name = "bit_flip",
      .summary = "Flips one bit of one weight, chosen by the seed, just before the next update.",
      .params = {{.name = "bit",
                  .type = ParamType::integer,
                  .help = "Which bit; 0 is the lowest. Taken modulo the weight's width in bits.",
                  .fallback = "22",
                  .max = 63}},
      .causes = {Cause::silent_corruption},
      .effects = {Cause::numeric},
      .blind_spot = blind_spot,
      .steps_to_show = 12,
      .momentary = true,
      .draw = [](Rng& rng) { return ParamValues{{"bit", std::to_string(rng.between(8, 31))}}; },
      .inject = inject_bit_flip,
  });
}

}  // namespace stressrig
