#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "core/json.h"
#include "core/spawn.h"
#include "core/variables.h"
#include "injectors/signal_fault.h"

namespace stressrig {
namespace {

/// The undo command blocks the agent, and the controller treats an agent that is silent for 15 s as
/// lost.
constexpr Duration kUndoTimeout = std::chrono::seconds(10);
constexpr size_t kMaxOutput = 4096;

std::string last_line_of(const std::string& output) {
  return trim(output).empty() ? "" : ": " + printable(split(trim(output), '\n').back(), 200);
}

class OwnCommand : public Fault {
 public:
  explicit OwnCommand(const Injection& injection)
      : target_(injection.target), background_(injection.param("background") == "true") {
    const Command inject = command_of(injection, "inject");
    program_ = printable(inject.argv.at(0));
    Pipe output;
    const int writer = output.writer.get();
    helper_ = &target_->start_helper([&] { return become(inject, writer); }, {writer});
    output_ = std::move(output.reader);
    set_nonblocking(output_.get());
    if (injection.has("undo")) undo_ = command_of(injection, "undo");
  }

  ~OwnCommand() override {
    try {
      OwnCommand::undo();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the run has failed already
    }
  }

  Effect poll() override {
    read_some(output_.get(), printed_);
    printed_.erase(0, printed_.size() - std::min(printed_.size(), kMaxOutput));
    const auto end = target_->end_of(helper_->pid());
    if (end && end->failed()) {
      throw Error("{} {}{}", program_, end->describe(), last_line_of(printed_));
    }
    if (end) {
      return {.evidence = fmt::format("{} exited with code 0{}", program_, last_line_of(printed_))};
    }
    const bool started = !helper_->dying() && helper_->read("cmdline") != own_command_line_;
    if (background_ && started) return {.evidence = program_ + " is running"};
    return {.pending = true};
  }

  void undo() override {
    // The helper leads its own process group. The group id cannot be reused until the helper is
    // reaped.
    if (helper_->stat()) kill(-helper_->pid(), SIGKILL);
    helper_->send_signal(SIGKILL);
    const auto command = std::exchange(undo_, std::nullopt);
    if (!command) return;
    const Captured done = capture(*command, kUndoTimeout);
    if (done.status.failed()) {
      throw Error("the undo command {} {}{}", printable(command->argv.at(0)),
                  done.status.describe(), last_line_of(done.output + done.errors));
    }
  }

 private:
  static Command command_of(const Injection& injection, const char* key) {
    const pid_t pid = injection.target->process(injection.plan->process).pid();
    Command command{.env = {{"STRESSRIG_TARGET_PID", std::to_string(pid)},
                            {"STRESSRIG_TARGET_RANK", std::to_string(injection.target->number())},
                            {"STRESSRIG_WORK_DIR", injection.site.work_dir},
                            {"MASTER_PORT", std::to_string(injection.site.master_port)}}};
    const auto value_of = [&](const std::string& name) { return command.env.at(name); };
    command.cwd = expand_variables(injection.param("cwd"), value_of);
    for (const auto& word : parse_json<std::vector<std::string>>(injection.param(key))) {
      command.argv.push_back(expand_variables(word, value_of));
    }
    return command;
  }

  static int become(const Command& command, int output) {
    setsid();
    reset_signals();
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    for (const auto& [name, value] : command.env) setenv(name.c_str(), value.c_str(), 1);
    if (chdir(command.cwd.c_str()) == 0) exec_program(command.argv);
    throw_errno("cannot run it");
  }

  Target* target_;
  bool background_;
  /// The forked helper keeps the agent's command line until it calls exec.
  std::optional<std::string> own_command_line_ = try_read_file("/proc/self/cmdline");
  std::string program_;
  const Process* helper_ = nullptr;
  Fd output_;
  std::string printed_;
  std::optional<Command> undo_;
};

std::vector<Cause> causes_of_command(const PlannedFault& fault) {
  const auto given = fault.params.find("cause");
  if (given == fault.params.end()) return {};
  return {enum_named<Cause>(given->second).value_or(Cause::undetermined)};
}

}  // namespace

FaultKind command_kind() {
  return {
      .name = "command",
      .summary = "Runs your own command, with STRESSRIG_TARGET_PID and _RANK set.",
      .params = {{.name = "inject",
                  .type = ParamType::command,
                  .help = "The fault is in place when this exits with 0.",
                  .required = true},
                 {"undo", ParamType::command, "Runs after 'for', or else at the end of the run."},
                 {"background", ParamType::boolean,
                  "The fault lasts while 'inject' runs. Undoing the fault kills it.", "false"},
                 {"cwd", ParamType::folder,
                  "Working directory of both commands, relative to the scenario.", "."},
                 {.name = "cause",
                  .type = ParamType::word,
                  .help = "The correct diagnosis, used by 'score'.",
                  .words = names_of(Cause{})}},
      .roles = every_role(),
      .causes_of = causes_of_command,
      .may_be_momentary = true,
      .mechanism = [](const HostFeatures&, Role) { return Mechanism{"command"}; },
      .inject = make_fault<OwnCommand>,
  };
}

}  // namespace stressrig
