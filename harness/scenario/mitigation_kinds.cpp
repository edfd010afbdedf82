#include "harness/scenario/mitigation_kinds.h"

#include "harness/model/observation.h"

namespace stressrig {
namespace {

using Flags = std::vector<std::string>;
using enum ParamType;

Param at_most(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = integer,
          .help = std::move(help),
          .fallback = "3",
          .max = 10'000};
}

Param backoff(std::string fallback) {
  return {.name = "backoff",
          .type = duration,
          .help = "The wait before the first; it doubles each time.",
          .fallback = std::move(fallback),
          .max = 3600};
}

MitigationKind restart() {
  return {kRestart,
          "Starts all ranks again when the job has failed.",
          {at_most("max_restarts", "How often."), backoff("0s")}};
}

MitigationKind watchdog() {
  return {kWatchdog,
          "Ends the attempt when a detector makes a finding.",
          {{"detector", text, "A built-in one or your own. Without this: hang and stall."},
           {.name = "cause",
            .type = word,
            .help = "Only on findings of this cause.",
            .words = names_of(Cause{})},
           {.name = "action",
            .type = word,
            .help = "End it at once; or signal the trainers to save, and have it restarted.",
            .fallback = "end",
            .words = {"end", "checkpoint"}},
           {"signal", ParamType::signal, "What tells trainers to save; SIGTERM without this."},
           {"grace", duration, "How long they have for that; 30s without this."}}};
}

MitigationKind retry_reads() {
  return {"retry_reads",
          "Reads a sample again after an error or a wrong checksum.",
          {at_most("max_retries", "How often, for each read."), backoff("1ms")},
          [](const ParamValues& values) {
            return Flags{"--read-retries=" + values.at("max_retries"),
                         "--read-backoff=" + values.at("backoff")};
          }};
}

MitigationKind respawn_loader() {
  return {"respawn_loader",
          "Starts new loader processes when one is lost, and goes on at the same batch.",
          {at_most("max_respawns", "How often, in each attempt.")},
          [](const ParamValues& values) {
            return Flags{"--loader-respawns=" + values.at("max_respawns")};
          }};
}

MitigationKind bounded_cache() {
  return {"bounded_cache",
          "Stops the data cache from growing; other samples are read each time.",
          {{.name = "max",
            .type = size,
            .help = "The most that a rank caches.",
            .fallback = "64MiB",
            .min = 1}},
          [](const ParamValues& values) { return Flags{"--cache-max=" + values.at("max")}; }};
}

MitigationKind checkpoint_on_signal() {
  return {"checkpoint_on_signal",
          "On SIGTERM to any rank, all finish the step, save a checkpoint and exit.",
          {},
          [](const ParamValues&) { return Flags{"--checkpoint-on-signal"}; }};
}

}  // namespace

const std::vector<MitigationKind>& mitigation_kinds() {
  static const std::vector<MitigationKind> kinds{restart(),       watchdog(),
                                                 retry_reads(),   respawn_loader(),
                                                 bounded_cache(), checkpoint_on_signal()};
  return kinds;
}

}  // namespace stressrig
