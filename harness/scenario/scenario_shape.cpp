#include "harness/scenario/scenario_shape.h"

#include "core/yaml/shape_parts.h"
#include "harness/model/vocabulary.h"
#include "harness/scenario/mitigation_kinds.h"
#include "injectors/catalogue.h"

namespace stressrig {
namespace {

using namespace shape_parts;
using enum ParamType;

constexpr double kMaxSteps = 1e9;

Shape ranks(std::string name, std::string help, std::string fallback,
            std::vector<std::string> words) {
  Shape shape =
      one_or_more(value({std::move(name), integer, std::move(help), std::move(fallback)}));
  shape.param.words = std::move(words);
  return shape;
}

Shape limit(std::string name, ParamType type, std::string help, double min) {
  Shape shape = value({.name = std::move(name), .type = type, .help = std::move(help), .min = min});
  shape.keys = {value({.name = "headroom",
                       .type = type,
                       .help = "This much above the use after the first finished step.",
                       .required = true})};
  return shape;
}

Shape cluster() {
  return section(
      "cluster", "Where the job runs.",
      {
          number(integer, "nodes", "Real ones under Slurm or ssh, and otherwise simulated.", "1", 1,
                 4096),
          number(integer, "ranks_per_node", "Training processes on a node.", "2", 1, 64),
          choice("device", "auto takes GPUs where there are any.", {"auto", "cpu", "cuda"}, "auto"),
          section(
              "limits", "Standing limits, for each rank.",
              {
                  limit("memory", size, "Memory of a rank together with its children.", 1 << 20),
                  limit("address_space", size, "Virtual memory of the trainer. It rules out CUDA.",
                        1 << 20),
                  limit("open_files", integer, "Descriptors of the trainer.", 4),
                  value({.name = "shm",
                         .type = size,
                         .help = "The size of a /dev/shm of the rank's own.",
                         .min = 4096}),
                  ranks("ranks", "The ranks that these limits apply to.", "all", {"all"}),
              }),
      });
}

Shape words_of_a_command(const Param& param) {
  Shape shape = list_of(param.name, param.help, value({"an argument", text}));
  shape.param.required = param.required;
  return shape;
}

Shape own_command() {
  return section(
      "workload", "Your own job.",
      {
          words_of_a_command({.name = "command",
                              .help = "The program and its arguments. It meets no shell.",
                              .required = true}),
          words_of_a_command({.name = "restart_args",
                              .help = "Appended when the mitigation restart starts it again."}),
          choice("per", "Start it for each rank, or once on a node if it starts its own ranks.",
                 {"rank", "node"}, "rank"),
          {.param = {.name = "env", .help = "Variables to set."},
           .any_key = {value({"a variable", text})}},
          value({"cwd", path, "Where it starts, from the scenario's folder.", "."}),
          value({"progress", text,
                 "A pattern for lines that tell its step, where it reports none itself."}),
          value(
              {"checkpoint_path", path, "A glob. Writing to these files is the checkpoint phase."}),
          one_or_more(value({"python_modules", text, "Skip it unless Python finds these."})),
      });
}

Shape built_in_workload() {
  return section(
      "workload", "The built-in training job.",
      {
          choice("model", "The model.", {"mlp", "cnn", "transformer"}, "mlp"),
          number(integer, "width", "Scales the model's layers.", "256", 1, 8192),
          number(integer, "epochs", "Epochs to train.", "3", 1, kMaxSteps),
          number(integer, "steps_per_epoch", "Weight updates in an epoch.", "10", 1, kMaxSteps),
          number(integer, "batch_size", "Samples in a rank's step.", "16", 1, 4096),
          number(duration, "step_time", "Pads each step's computing to at least this.", "0s", 0,
                 3600),
          number(integer, "threads", "Compute threads of a rank.", "1", 1, 256),
          filled(section(
              "data", "The data set and its loader.",
              {
                  number(integer, "samples", "Files in the data set, shared out among the ranks.",
                         "640", 1, 1e7),
                  number(size, "sample_size", "The size of a file.", "4KiB", 512, 1 << 30),
                  number(size, "decoded_size",
                         "A sample's size in memory; 0 is four times its file.", "0B", 0, 1 << 30),
                  number(integer, "workers", "Reading processes of a rank; 0 reads in the trainer.",
                         "2", 0, 64),
                  value({"cache", boolean, "Keep every decoded sample in the trainer's memory.",
                         "false"}),
                  value({"shared_memory", boolean,
                         "Workers hand batches over in /dev/shm. The default is false, and true "
                         "with the fault shm_full."}),
              })),
          section("checkpoint",
                  "Each rank saves its state in the work folder, and resumes from it.",
                  {value({.name = "every",
                          .type = integer,
                          .help = "Steps between two.",
                          .required = true,
                          .min = 1}),
                   value({"naive", boolean, "Overwrite one file in place, and check no checksum.",
                          "false"})}),
      });
}

Shape workload() {
  Shape shape = built_in_workload();
  shape.instead = {own_command()};
  return shape;
}

Shape span(std::string name, std::string help) {
  Shape shape = number(duration, std::move(name), std::move(help), std::nullopt, 0.001, 1e9);
  shape.keys = {value({.name = "steps",
                       .type = integer,
                       .help = "So many of the target's steps.",
                       .required = true,
                       .min = 1,
                       .max = kMaxSteps})};
  return shape;
}

Shape shape_of_kind(const std::string& name, const std::string& summary,
                    const std::vector<Param>& params) {
  Shape shape = section(name, summary, {choice("kind", summary, {name})});
  shape.keys.front().param.required = true;
  for (const Param& param : params) {
    shape.keys.push_back(param.type == command ? words_of_a_command(param) : value(param));
  }
  return shape;
}

Shape fault() {
  const Shape target = filled(section(
      "target", "Whom it hits.",
      {
          ranks("rank", "A rank or a list; random follows the seed.", "0", {"all", "random"}),
          value({"node", text, "Or a node: its index from 0, its name, or random."}),
          choice("process", "Which of the rank's processes.",
                 {names_of(Role{}).begin(), names_of(Role{}).end() - 1}, "trainer"),
      }));
  const std::vector<std::string> phases(names_of(Phase{}).begin() + 1, names_of(Phase{}).end());
  const Shape at = section(
      "at", "When it lands; without this, from the start.",
      {
          value({"step", integer, "When the target has finished this many steps."}),
          value({"epoch", integer, "When the target has finished this many epochs."}),
          choice("phase", "On next entering this phase, after that step or epoch.", phases),
          value({"time", duration, "This long after launch, at whatever step that is."}),
          value({"log", text, "When the job first prints a line that matches this pattern."}),
          value({.name = "attempt",
                 .type = integer,
                 .help = "Counts the starts of the rank; the default is 1.",
                 .words = {"all"},
                 .min = 1}),
      });
  Shape any{.param = {.name = "a fault"}};
  any.discriminator = {"kind", "type"};
  for (const FaultKind& kind : fault_kinds()) {
    Shape& shape = any.kinds.emplace_back(shape_of_kind(kind.name, kind.summary, kind.params));
    shape.keys.push_back(target);
    shape.keys.push_back(at);
    shape.keys.push_back(span("for", "Undoes it after this."));
    shape.keys.push_back(span("every", "Injects it again this long after the last time."));
  }
  return any;
}

Shape mitigation() {
  Shape any{.param = {.name = "a mitigation"}};
  any.discriminator = {"kind", "type"};
  for (const MitigationKind& kind : mitigation_kinds()) {
    any.kinds.push_back(shape_of_kind(kind.name, kind.summary, kind.params));
  }
  return any;
}

std::vector<Shape> finding_keys() {
  return {one_or_more(choice("cause", "The cause. A list gives alternatives.", names_of(Cause{}))),
          one_or_more(value({"rank", integer, "The culprit's rank."})),
          one_or_more(value({"node", text, "The culprit's node: its index from 0, or its name."})),
          choice("process", "The culprit process.", names_of(Role{})),
          value({"within", duration, "The most time from the fault's onset."})};
}

Shape detectors() {
  return list_of(
      "detectors", "Your own, beside the built-in ones.",
      section("a detector", "",
              {
                  value({.name = "name",
                         .type = text,
                         .help = "For expect.findings and score.",
                         .required = true}),
                  words_of_a_command(
                      {.name = "command",
                       .help = "Reads observations and writes findings, as JSON Lines."}),
                  value({"cwd", folder, "Where the command starts, from the scenario's folder."}),
                  number(duration, "timeout",
                         "It is hung if it takes no input for this long; 10s without this.",
                         std::nullopt, 0.01, 3600),
                  value({"log", text, "Or a pattern for what a detector inside the job prints."}),
                  choice("cause", "What such a line is a finding of.", names_of(Cause{})),
              }));
}

Shape observe() {
  return section(
      "observe", "What to look at beyond the usual, at some cost to the job.",
      {
          value({"gradients", boolean,
                 "Check each rank's own gradient for NaN, to tell where one began.", "false"}),
          number(integer, "digest_every",
                 "Compare the replicas' weights after so many steps; 0 is never.", "0", 0,
                 kMaxSteps),
      });
}

Shape same_result() {
  Shape shape = value(
      {"same_result", boolean, "The result is that of a twin: the same job, run without faults."});
  shape.keys = {
      value({"tolerance", real, "The most by which any final weight may differ."}),
      one_or_more(value({"files", path, "Compare the files that match these globs instead."})),
      words_of_a_command({.name = "command",
                          .help = "Or let this compare ${STRESSRIG_WORK_DIR} with "
                                  "${STRESSRIG_TWIN_DIR}. It exits 0 for the same, and 1 if not."}),
      value({"cwd", folder, "Where the command starts, from the scenario's folder."}),
      number(duration, "timeout", "The command's time; 10m without this.", std::nullopt, 0.001,
             1e6)};
  return shape;
}

Shape recovery() {
  return section(
      "recovery", "What getting over the faults may cost.",
      {
          one_or_more(value({"restarts", integer, "Exactly so many, the job's own included."})),
          value({"max_restarts", integer, "At most so many."}),
          value({"max_lost_steps", integer, "Steps taken beyond those of an undisturbed run."}),
          value({"max_downtime", duration, "Time without a finished step around the restarts."}),
      });
}

Shape expect() {
  std::vector<std::string> symptoms = names_of(Symptom{});
  symptoms.emplace_back("none");
  const Shape rank = one_or_more(section(
      "a rank", "How it ends. A list gives alternatives.",
      {
          one_or_more(value({"signal", ParamType::signal, "The signal that ends the trainer."})),
          one_or_more(
              number(integer, "exit_code", "The trainer's exit code.", std::nullopt, 0, 255)),
          one_or_more(choice("symptom", "A kind of error that it prints.", symptoms)),
          one_or_more(value({"steps", integer, "The steps that it finishes."})),
          value({"ended_by_harness", boolean,
                 "It was still running when the harness ended the job."}),
      }));
  Shape diagnosis = choice("diagnosis", "The first cause; none is no finding at all.", {"none"});
  diagnosis.keys = finding_keys();
  diagnosis.keys.push_back(
      list_of("chain", "The whole chain of causes.", choice("chain", "", names_of(Cause{}))));
  Shape finding = section("a finding", "", finding_keys());
  finding.keys.insert(finding.keys.begin(),
                      value({"detector", text, "The detector that must make it."}));

  return section(
      "expect", "What must hold for the run to pass.",
      {
          one_or_more(choice("outcome", "What becomes of the job.", names_of(Outcome{}))),
          {.param = {.name = "ranks", .help = "By rank number."}, .any_key = {rank}},
          diagnosis,
          list_of("findings", "Findings that must be made.", finding),
          same_result(),
          recovery(),
      });
}

}  // namespace

const Shape& scenario_shape() {
  static const Shape shape = section(
      "the scenario", "A stressrig scenario.",
      {
          value({"name", text, "The default is the file's name."}),
          nullable(value({"description", text, "One sentence."})),
          one_or_more(value({"tags", text, "For choosing scenarios with --tag."})),
          value({"seed", integer, "Fixes the data, the weights and every random choice.", "1"}),
          value(
              {.name = "timeout",
               .type = duration,
               .help = "The job is ended as hung after this. Your own command has none by default.",
               .fallback = "60s",
               .words = {"never"},
               .min = 0.001}),
          value({.name = "survivor_grace",
                 .type = duration,
                 .help = "After a rank fails, how long the others get to fail by themselves. With "
                         "per: node the default is never.",
                 .fallback = "10s",
                 .words = {"never"}}),
          value({.name = "hang_grace",
                 .type = duration,
                 .help =
                     "The job is ended as hung this long after a hang is found, unless it goes on.",
                 .fallback = "never",
                 .words = {"never"}}),
          value({.name = "stall_timeout",
                 .type = duration,
                 .help = "A busy rank that keeps the job waiting this long counts as hung.",
                 .fallback = "60s",
                 .words = {"never"},
                 .min = 0.001}),
          number(duration, "node_timeout",
                 "A node that is silent this long, while others go on, is lost.", "5s", 2, 3600),
          filled(cluster()),
          filled(workload()),
          list_of("faults", "What to inject.", fault()),
          list_of("mitigations", "What is to save the job.", mitigation()),
          observe(),
          detectors(),
          expect(),
      });
  return shape;
}

}  // namespace stressrig
