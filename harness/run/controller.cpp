#include "harness/run/controller.h"

#include <set>
#include <utility>

#include "core/error.h"
#include "harness/external/external_detectors.h"
#include "harness/launch/agent_session.h"
#include "harness/page/run_page.h"
#include "harness/record/run_writer.h"
#include "harness/run/preflight.h"
#include "harness/run/supervisor.h"
#include "harness/run/twin.h"

namespace stressrig {
namespace {

constexpr Duration kLongestWait = std::chrono::milliseconds(50);
/// The time of an external detector's finding is when it is read.
constexpr Duration kLongestWaitWithDetectors = std::chrono::milliseconds(3);

class Controller {
 public:
  Controller(const Plan& plan, const RunSettings& settings, Interruption& interruption)
      : plan_(&plan), settings_(&settings), interruption_(&interruption), supervisor_(plan) {
    history_.settings = plan.detection;
    history_.requeues = plan.restart.has_value();
  }

  Run run() {
    try {
      writer_ = std::make_unique<RunWriter>(
          settings_->out, plan_->name, plan_->yaml,
          RecordLayout{.shared_output = plan_->command && plan_->command->per_node});
      // This stands if the controller is killed.
      writer_->write_result(result_of(
          {.broken_off = "the run has not finished: it is still going, or stressrig was killed"}));
      Twin twin(*plan_, *settings_, *interruption_);
      conduct(settings_->keep ? settings_->keep : twin.keep());
      writer_->flush();
      if (took_its_course(*plan_, history_)) {
        history_.twin = twin.ask(history_, result_of(history_));
      }
      if (history_.twin) interrupted();
    } catch (const std::exception& error) {
      break_off(error.what());
    }
    RunResult result = result_of(history_);
    try {
      if (settings_->on_judged) settings_->on_judged(result);
      if (writer_) store(result);
    } catch (const std::exception& error) {
      break_off(error.what());
      result = result_of(history_);
    }
    JobView view = history_.view_for(result);
    return {std::move(result), std::move(view), history_.recovery.steps_taken()};
  }

 private:
  void conduct(const std::optional<Keep>& keep) {
    AgentSession agent(settings_->work_parent);
    host_ = agent.survey({plan_->device == "cuda", plan_->command}, interruption_->fd());
    if (interrupted() || !host_) return;
    writer_->write_environment(*host_, {});
    history_.skipped = reason_to_skip(*plan_, *host_, settings_->allow_emulation);
    if (history_.skipped) return;

    ExternalDetectors external(plan_->detectors);
    const Duration longest_wait =
        external.has_commands() ? kLongestWaitWithDetectors : kLongestWait;
    agent.send(Launch{plan_->ranks, plan_->seed, plan_->workload.arguments, plan_->command,
                      plan_->limits, plan_->faults, plan_->scrutiny,
                      keep ? std::optional(keep->folder.string()) : std::nullopt,
                      keep && keep->weights});
    launched_at_ = monotonic_now();
    while (!finished_) {
      for (Message& message : agent.receive(longest_wait, interruption_->fd())) {
        take(message, external);
      }
      if (history_.wants_stacks()) agent.send(TakeStacks{});
      external.exchange();
      writer_->flush();
      history_.duration = monotonic_now() - launched_at_;
      if (settings_->on_progress) {
        settings_->on_progress(history_.attempts().back()->view(), history_.duration);
      }
      interrupted();
      if (finished_) break;
      if (const auto order = supervisor_.order(history_, external.findings())) agent.send(*order);
    }
    if (!interrupted()) external.finish();
    history_.external_findings = external.findings();
    history_.external_reports = external.reports();
  }

  void take(Message& message, ExternalDetectors& external) {
    if (auto* observation = std::get_if<Observation>(&message)) {
      observation->seq = next_seq_++;
      writer_->append(*observation);
      history_.observe(*observation);
      external.observe(*observation);
      supervisor_.see(*observation);
    } else if (std::holds_alternative<AttemptEnded>(message)) {
      supervisor_.attempt_ended(history_);
    } else if (const auto* entry = std::get_if<FaultEntry>(&message)) {
      writer_->append(*entry);
      history_.fault_journal.push_back(*entry);
    } else if (const auto* stacks = std::get_if<Stacks>(&message)) {
      writer_->append(*stacks, history_.duration);
    } else if (const auto* finished = std::get_if<Finished>(&message)) {
      finished_ = true;
      if (finished->error) break_off(*finished->error);
    }
  }

  bool interrupted() {
    const auto signal = interruption_->signal();
    if (signal) break_off("stopped by " + signal_name(*signal));
    return signal.has_value();
  }

  void break_off(const std::string& why) {
    history_.broken_off = history_.broken_off.value_or(why);
  }

  RunResult result_of(const History& history) const {
    RunResult result = judge(*plan_, history);
    if (writer_) result.dir = writer_->dir();
    return result;
  }

  void store(const RunResult& result) {
    const auto& ranks = history_.analysis.view().ranks();
    if (host_ && !ranks.empty()) writer_->write_environment(*host_, ranks.begin()->second.notes);
    writer_->flush();
    // First, so that no result says `pass` in a record that the disk has refused a part of.
    write_run_page(StoredRun(writer_->dir()), result);
    writer_->write_result(result);
  }

  const Plan* plan_;
  const RunSettings* settings_;
  Interruption* interruption_;
  Supervisor supervisor_;
  std::unique_ptr<RunWriter> writer_;
  std::optional<HostReport> host_;
  History history_;
  Duration launched_at_{};
  int64_t next_seq_ = 0;
  bool finished_ = false;
};

}  // namespace

Run run_plan(const Plan& plan, const RunSettings& settings, Interruption& interruption) {
  return Controller(plan, settings, interruption).run();
}

}  // namespace stressrig
