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
          .help = "The wait before the first retry. It doubles each time.",
          .fallback = std::move(fallback),
          .max = 3600};
}

MitigationKind restart() {
  return {kRestart,
          "Starts all ranks again when the job has failed.",
          {at_most("max_restarts", "The maximum number of restarts."), backoff("0s")}};
}

MitigationKind watchdog() {
  return {kWatchdog,
          "Ends the attempt when a detector reports a finding.",
          {{"detector", text,
            "A built-in or custom detector. The default is hang, stall, node and link."},
           {.name = "cause",
            .type = word,
            .help = "Act only on findings with this cause.",
            .words = names_of(Cause{})},
           {.name = "action",
            .type = word,
            .help = "End the attempt at once, or signal the trainers to save and then restart.",
            .fallback = "end",
            .words = {"end", "checkpoint"}},
           {"signal", ParamType::signal,
            "The signal that asks trainers to save. The default is SIGTERM."},
           {"grace", duration, "How long trainers have to save. The default is 30s."}}};
}

MitigationKind retry_reads() {
  return {"retry_reads",
          "Reads a sample again after an error or a wrong checksum.",
          {at_most("max_retries", "The maximum number of retries for each read."), backoff("1ms")},
          [](const ParamValues& values) {
            return Flags{"--read-retries=" + values.at("max_retries"),
                         "--read-backoff=" + values.at("backoff")};
          }};
}

MitigationKind respawn_loader() {
  return {"respawn_loader",
          "Starts new loader processes when one is lost, and resumes at the same batch.",
          {at_most("max_respawns", "The maximum number of respawns in each attempt.")},
          [](const ParamValues& values) {
            return Flags{"--loader-respawns=" + values.at("max_respawns")};
          }};
}

MitigationKind bounded_cache() {
  return {"bounded_cache",
          "Limits the data cache. Samples that do not fit are read each time.",
          {{.name = "max",
            .type = size,
            .help = "The maximum size of each rank's cache.",
            .fallback = "64MiB",
            .min = 1}},
          [](const ParamValues& values) { return Flags{"--cache-max=" + values.at("max")}; }};
}

MitigationKind checkpoint_on_signal() {
  return {"checkpoint_on_signal",
          "On SIGTERM to any rank, all ranks finish the step, save a checkpoint and exit.",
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
