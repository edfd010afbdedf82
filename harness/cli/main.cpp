// stressrig's words and flags. Scripts depend on them: add to them, but never rename one.

#include <fcntl.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "harness/agent/agent.h"
#include "harness/cli/commands.h"
#include "harness/cli/output.h"
#include "harness/cli/usage.h"
#include "harness/host/installation.h"
#include "harness/watch/watch.h"

namespace stressrig {
namespace {

Usage usage_of(const CLI::App& command) {
  Usage usage{command.get_name(), command.get_description(), command.get_footer()};
  for (const CLI::Option* option : command.get_options()) {
    const std::string type = option->get_expected_min() > 0 ? option->get_type_name() : "";
    // CLI11 appends its validators after a colon.
    usage.options.push_back({option->get_name(), type.substr(0, type.find(':')),
                             option->get_description(), option->get_required(),
                             option->get_items_expected_max() > 1});
  }
  for (const CLI::App* below : command.get_subcommands([](const CLI::App*) { return true; })) {
    if (!below->get_group().empty()) usage.commands.push_back(usage_of(*below));
  }
  return usage;
}

/// For `stressrig watch [FLAG VALUE]... [--] COMMAND...`.
int count_words_before_job(int argc, char** argv) {
  int count = 2;
  while (count < argc && argv[count][0] == '-' && argv[count] != std::string_view("--")) {
    const std::string_view flag = argv[count];
    count += flag.find('=') == std::string_view::npos && flag != "--check-gradients" ? 2 : 1;
  }
  return std::min(count, argc);
}

CLI::Validator at_least(int least) {
  return CLI::Range(least, 1'000'000'000).description("");
}

/// For a flag that may be given again, with one value each time.
void add_repeatable(CLI::App& command, const std::string& flag, const std::string& type,
                    std::vector<std::string>& values, const std::string& help) {
  command.add_option(flag, values, help + "; repeatable")->type_name(type)->allow_extra_args(false);
}

class CommandLine {
 public:
  explicit CommandLine(std::vector<std::pair<int, bool>> inherited_ignores) {
    watch_.inherited_ignores = std::move(inherited_ignores);
    app_.set_version_flag("--version", fmt::format("stressrig {}", version()));
    app_.footer(
        "Example:\n  stressrig run ddp_peer_oom\n\n"
        "Exit codes:\n"
        "  0      every expectation held; a job that died as expected is a pass\n"
        "  1      an expectation failed\n"
        "  2      bad usage or input; nothing was run\n"
        "  3      inconclusive: a fault never took effect, the harness failed, or a scenario was "
        "skipped\n"
        "  128+N  stopped by signal N, after cleaning up and saving the record");
    app_.require_subcommand(0, 1);
    add_run();
    add_watch();
    add_explain();
    add_score();
    add_explore();
    add_others();
  }

  int execute(int argc, char** argv) {
    const std::string first = argc > 1 ? argv[1] : "-";
    // For the build and for shells; not for users, and so not among the commands.
    if (first == "__man" || first == "__complete") {
      print_document(first == "__man" ? man_page(usage_of(app_))
                                      : completions(usage_of(app_), {argv + 2, argv + argc}));
      return kExitPass;
    }
    if (first == "help") {
      print_document(app_.help());
      return kExitPass;
    }
    refuse_unknown_command(first);
    // The job's words are kept from the parser, which would read lists and flags into them.
    const int own_words = first == "watch" ? count_words_before_job(argc, argv) : argc;
    try {
      app_.parse(own_words, argv);
      const bool dashes = own_words < argc && argv[own_words] == std::string_view("--");
      watch_.command.assign(argv + own_words + (dashes ? 1 : 0), argv + argc);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      // Newer versions of CLI11 put the program's name first, as main does.
      std::string_view reason = error.what();
      if (reason.starts_with("stressrig: ")) reason.remove_prefix(reason.find(' ') + 1);
      throw InputError("{}; {}", printable(reason), usage_hint());
    }
    if (action_) return action_();
    Terminal(STDERR_FILENO).write(app_.help());
    return kExitBadInput;
  }

 private:
  CLI::App& command(const std::string& name, const std::string& summary, const std::string& example,
                    std::function<int()> action) {
    CLI::App& added = command_without_json(name, summary, example, std::move(action));
    added.add_flag("--json", flags_.json,
                   "Print one JSON document, and nothing else, on standard output");
    return added;
  }

  CLI::App& command_without_json(const std::string& name, const std::string& summary,
                                 const std::string& example, std::function<int()> action) {
    CLI::App& added = *app_.add_subcommand(name, summary);
    added.footer("Example:\n  " + example);
    added.callback([this, action = std::move(action)] { action_ = action; });
    return added;
  }

  void add_selection(CLI::App& command) {
    command
        .add_option("SCENARIO", selection_.scenarios,
                    "Files, folders, or names of installed scenarios")
        ->required();
    add_repeatable(command, "--set", "KEY=VALUE", selection_.settings,
                   "Change a key, such as workload.epochs=5 or faults.0.at.step=3");
  }

  void add_out(CLI::App& command) {
    command.add_option("--out", flags_.out, "Where runs are kept (default: results/runs)")
        ->type_name("DIR");
  }

  void add_host_flags(CLI::App& command) {
    add_out(command);
    command
        .add_option("--work-dir", flags_.work_dir,
                    "Where each run's temporary work folder goes (default: $TMPDIR or /tmp)")
        ->type_name("DIR");
    command.add_flag("--no-emulation", flags_.no_emulation,
                     "Skip a scenario rather than emulate what the kernel would do");
  }

  void add_run_flags(CLI::App& command) {
    add_host_flags(command);
    command.add_option("--repeat", flags_.repeat, "Run each this many times, with the same seed")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000).description(""));
    command.add_flag("--allow-skips", flags_.allow_skips,
                     "Exit 0 even if this host cannot run some scenario");
  }

  void add_run() {
    CLI::App& run = command("run", "Run scenarios, and judge how the job failed",
                            "stressrig run scenarios/ddp_peer_oom.yaml --repeat 20",
                            [this] { return run_command(selection_, flags_); });
    add_selection(run);
    run.add_option("--seed", selection_.seed, "Use this seed instead of the scenario's")
        ->type_name("N");
    run.add_option("--device", selection_.device, "Use this device instead of the scenario's")
        ->type_name("auto|cpu|cuda");
    add_repeatable(run, "--tag", "TAG", selection_.tags,
                   "Run only scenarios that have one of these tags");
    run.add_option("--shard", selection_.shard, "Run the Ith of N equal parts, counted from 1")
        ->type_name("I/N");
    add_run_flags(run);

    CLI::App& replay =
        command("replay", "Run a stored run's plan again, and say whether it failed the same way",
                "stressrig replay results/runs/ddp_peer_oom/20261225-093000.120-k3x9",
                [this] { return replay_command(argument_, flags_); });
    replay.add_option("RUN", argument_, "A run's folder")->required();
    add_run_flags(replay);
  }

  void add_watch() {
    CLI::App& watch = command_without_json(
        "watch", "Run a real job unchanged, and name the cause if it fails",
        "stressrig watch -- torchrun --nproc-per-node 8 train.py", [this] {
          if (watch_.command.empty()) {
            throw InputError("watch needs a command, as in: stressrig watch -- python3 train.py");
          }
          watch_.out = flags_.out;
          if (stall_timeout_) {
            watch_.detection.stall_timeout =
                stall_timeout_ == "never"
                    ? std::nullopt
                    : std::optional(duration_of_flag("--stall-timeout", *stall_timeout_));
          }
          if (!argument_.empty()) watch_.result_file = argument_;
          return stressrig::watch(watch_);
        });
    watch.add_option("COMMAND", watch_.command,
                     "The job, after --. Its streams and exit status pass through");
    add_out(watch);
    watch.add_option("--result", argument_, "Also write the result here, as JSON")
        ->type_name("FILE");
    watch
        .add_option(
            "--stall-timeout", stall_timeout_,
            "When a busy rank that keeps the job waiting counts as hung (default: 60s), or never")
        ->type_name("TIME");
    watch.add_flag("--check-gradients", watch_.scrutiny.gradients,
                   "Check each rank's own gradient for NaN, to tell where one began");
    watch
        .add_option("--digest-every", watch_.scrutiny.digest_every,
                    "Compare the replicas' weights after so many steps")
        ->type_name("N")
        ->check(at_least(1));
  }

  void add_explain() {
    CLI::App& explain = command("explain", "Rank the likely causes of a failure, from logs alone",
                                "stressrig explain slurm-4711.out", [this] {
                                  return explain_command(logs_, signature_files_, flags_.json);
                                });
    explain.add_option("LOG", logs_, "Files, folders, - for standard input, or one run's folder");
    add_repeatable(explain, "--signatures", "FILE", signature_files_,
                   "More error messages to know");
  }

  void add_score() {
    CLI::App& score =
        command("score", "Score detectors on stored runs",
                "stressrig score results/runs --detector 'python3 detector.py' --min-recall 0.9",
                [this] { return score_command(score_, flags_.json); });
    score.add_option("RUN", score_.runs, "Runs, or folders with runs below them")->required();
    add_repeatable(score, "--detector", "COMMAND", score_.commands,
                   "Reads observations and writes findings, as JSON Lines");
    add_repeatable(score, "--detector-log", "CAUSE=PATTERN", score_.patterns,
                   "What a detector inside the job prints");
    score
        .add_option("--detector-timeout", score_.timeout,
                    "A command that takes no input for this long is hung (default: 10s)")
        ->type_name("TIME");
    add_repeatable(score, "--only", "DETECTOR", score_.only,
                   "Details and thresholds are of this detector");
    add_repeatable(score, "--cause", "CAUSE", score_.causes,
                   "Count recall only on runs with this cause");
    const auto add_share = [&](const char* flag, std::optional<double>& share, const char* help) {
      score.add_option(flag, share, help)
          ->type_name("SHARE")
          ->check(CLI::Range(0.0, 1.0).description(""));
    };
    add_share("--min-precision", score_.min_precision,
              "Exit 1 if a smaller share of findings is right, such as 0.95");
    add_share("--min-recall", score_.min_recall, "Exit 1 if a smaller share of causes is found");
    add_share("--min-right-rank", score_.min_right_rank,
              "Exit 1 if a smaller share of culprits is named");
    score
        .add_option("--max-false-alarms", score_.max_false_alarms,
                    "Exit 1 if more healthy runs get a finding")
        ->type_name("N")
        ->check(at_least(0));
    score
        .add_option("--max-latency", score_.max_latency,
                    "Exit 1 if any answer comes later after its fault")
        ->type_name("TIME");
  }

  void add_explore() {
    CLI::App& explore =
        command("explore", "Add random faults to a scenario, and shrink each failure",
                "stressrig explore explore_built_in --seed 7 --count 20",
                [this] { return explore_command(selection_, explore_, flags_); });
    add_selection(explore);
    explore.add_option("--seed", explore_.seed, "Fixes all that is drawn (default: 1)")
        ->type_name("N");
    explore
        .add_option("--count", explore_.count,
                    "How many runs to draw (default: 20, unless there is a budget)")
        ->type_name("N")
        ->check(at_least(1));
    explore.add_option("--budget", explore_.budget, "Start no run after this long")
        ->type_name("TIME");
    explore.add_option("--faults", explore_.faults, "The most faults to add to a run (default: 1)")
        ->type_name("N")
        ->check(CLI::Range(1, 8).description(""));
    add_repeatable(explore, "--kind", "FAULT", explore_.kinds, "Draw only faults of this kind");
    explore.add_option("--path", explore_.path, "Your own command's files, for faults on storage")
        ->type_name("GLOB");
    explore
        .add_option("--shrink-runs", explore_.shrink_runs,
                    "The most runs to spend on shrinking a failure (default: 50)")
        ->type_name("N")
        ->check(at_least(0));
    explore.add_option("--device", selection_.device, "Use this device instead of the scenario's")
        ->type_name("auto|cpu|cuda");
    add_host_flags(explore);
  }

  void add_others() {
    add_selection(command("lint", "Find mistakes in scenarios without running them",
                          "stressrig lint scenarios/",
                          [this] { return lint_command(selection_, flags_.json); }));
    command("list", "List the faults, detectors and installed scenarios", "stressrig list faults",
            [this] { return list_command(argument_, flags_.json); })
        .add_option("TOPIC", argument_, "Only this")
        ->type_name("faults|detectors|scenarios")
        ->check(CLI::IsMember({"faults", "detectors", "scenarios"}).description(""));
    command("schema", "Print the JSON Schema of scenarios, for editors",
            "stressrig schema > scenario.schema.json", schema_command);
    command("doctor", "Show how this host carries out each fault and limit, and how to get more",
            "stressrig doctor", [this] { return doctor_command(flags_.json); });
    CLI::App& agent =
        command("agent", "Serve a controller on the standard streams", "(started by stressrig run)",
                [this] { return run_agent(argument_); });
    agent.group("");
    agent.add_option("--work-dir", argument_, "Where the work folder goes")->required();
  }

  void refuse_unknown_command(const std::string& word) {
    std::vector<std::string> shown;
    for (const CLI::App* command : app_.get_subcommands([](CLI::App*) { return true; })) {
      if (command->get_name() == word) return;
      if (!command->get_group().empty()) shown.push_back(command->get_name());
    }
    if (!word.starts_with('-')) {
      throw InputError("unknown command '{}'; {}", printable(word, 60), suggest(word, shown));
    }
  }

  std::string usage_hint() {
    if (app_.get_subcommands().empty()) return "see 'stressrig --help'";
    const CLI::App& command = *app_.get_subcommands().front();
    std::vector<std::string> flags;
    for (const CLI::Option* option : command.get_options()) flags.push_back(option->get_name());
    for (const std::string& unknown : command.remaining()) {
      if (const auto close = nearest(unknown.substr(0, unknown.find('=')), flags)) {
        return fmt::format("did you mean '{}'?", *close);
      }
    }
    return fmt::format("see 'stressrig {} --help'", command.get_name());
  }

  CLI::App app_{"A reproducible stress-test and fault-injection harness for ML training.",
                "stressrig"};
  std::function<int()> action_;
  Selection selection_;
  RunFlags flags_;
  std::string argument_;
  std::vector<std::string> logs_;
  std::vector<std::string> signature_files_;
  WatchRequest watch_;
  std::optional<std::string> stall_timeout_;
  ScoreFlags score_;
  ExploreFlags explore_;
};

/// Undoes what a careless parent may have left: a closed stream, whose number a file would take,
/// or SIGCHLD ignored, which would lose every exit status.
/// Gives the signals that it has changed, each with whether it was ignored.
std::vector<std::pair<int, bool>> settle_in() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  std::vector<std::pair<int, bool>> before;
  // The last two are reported by the write that causes them.
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) {
    before.emplace_back(signal,
                        std::signal(signal, signal == SIGCHLD ? SIG_DFL : SIG_IGN) == SIG_IGN);
  }
  return before;
}

int run_program(int argc, char** argv) {
  CommandLine command_line(settle_in());
  try {
    return command_line.execute(argc, argv);
  } catch (const InputError& error) {
    // Parsing may have stopped before it set the flag.
    char** end = std::find(argv, argv + argc, std::string_view("--"));
    if (std::find(argv, end, std::string_view("--json")) != end) {
      print_json({{"runs", Json::array()}, {"error", error.what()}});
    }
    throw;
  }
}

}  // namespace
}  // namespace stressrig

int main(int argc, char** argv) {
  try {
    return stressrig::run_program(argc, argv);
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "stressrig: %s\n", error.what());
    return dynamic_cast<const stressrig::InputError*>(&error) != nullptr
               ? stressrig::kExitBadInput
               : stressrig::kExitInconclusive;
  }
}
