#include "harness/watch/recorder.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>

#include "core/json.h"
#include "core/text.h"
#include "core/variables.h"
#include "harness/host/leftovers.h"
#include "harness/judge/fingerprint.h"
#include "harness/judge/history.h"
#include "harness/monitor/describe_host.h"
#include "harness/monitor/monitor.h"
#include "harness/page/run_page.h"
#include "harness/protocol/link.h"
#include "harness/record/run_writer.h"
#include "harness/report/summary.h"
#include "harness/yaml/yaml.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

constexpr const char* kName = "watch";
/// It looks often while the job is young, and then less, to keep off the job's CPUs.
constexpr Duration kShortestTick = 40ms;
constexpr Duration kLongestTick = 250ms;
/// With this many pieces of output between two looks, it looks again at once.
constexpr int kMuchOutput = 128;
/// The least time between two looks, however often a busy job rings.
constexpr Duration kRest = 5ms;
constexpr int kMostItemsAtOnce = 1024;
constexpr int kNiceness = 5;

/// A scenario that runs the same command.
std::string plan_for(const WatchRequest& request) {
  const auto text = [](const std::string& value) {
    return Node{.kind = Node::Kind::scalar, .text = escape_variables(value), .quoted = true};
  };
  Node plan = parse_yaml("{name: watch, workload: {per: node}}", kName);
  Node& words = plan.at("workload").set("command", {.kind = Node::Kind::list});
  for (const std::string& word : request.command) words.children.push_back(text(word));
  std::error_code ignored;
  plan.at("workload").set("cwd", text(fs::current_path(ignored)));
  const auto& stall_timeout = request.detection.stall_timeout;
  plan.set("stall_timeout", scalar_node(stall_timeout ? exact_text(*stall_timeout) : "never", {}));
  plan.set("observe",
           parse_yaml(fmt::format("{{gradients: {}, digest_every: {}}}", request.scrutiny.gradients,
                                  request.scrutiny.digest_every),
                      kName));
  return emit_yaml(plan);
}

bool is_silent(const Finding& finding) {
  constexpr std::array kCauses{Cause::straggler, Cause::numeric, Cause::silent_corruption,
                               Cause::collective_mismatch};
  return is_standstill(finding) || finding.detector == kSlowStorageDetector ||
         (!finding.explains_exit && std::ranges::count(kCauses, finding.cause) > 0);
}

class Recorder {
 public:
  Recorder(const WatchRequest& request, const ProbeFolder& folder, WatchedPids pids, Fd output,
           Fd events)
      : request_(&request),
        folder_(&folder),
        output_(std::move(output)),
        events_(std::move(events)),
        reporter_(
            host_name(), [this](Message message) { take(std::get<Observation>(message)); },
            [] { return false; }),
        monitor_(folder, pids.parent, reporter_) {
    history_.settings = request.detection;
    store([&] {
      writer_.emplace(request.out, kName, plan_for(request),
                      RecordLayout{.shared_output = true, .capped = true});
      dir_ = writer_->dir();
      writer_->write_environment(describe_host(request.out), {});
      writer_->write_result(result_of(
          {.broken_off = "the job has not finished: it is still going, or stressrig was killed"}));
    });
    monitor_.fetch_output = [this] { fetch_output(); };
    // It is rank 0 until something shows otherwise.
    monitor_.add_launched(pids.job, 0, {});
  }

  void run() {
    while (!done_ && events_) {
      wait_for_any({{.fd = events_.get(), .events = POLLIN}}, kRest);
      wait_for_any(
          {{.fd = events_.get(), .events = POLLIN}, {.fd = folder_->doorbell(), .events = POLLIN}},
          output_is_heavy_
              ? Duration{}
              : std::clamp(reporter_.since_launch() / 50, kShortestTick, kLongestTick));
      fetch_events();
      if (!done_) monitor_.observe();
      if (history_.wants_stacks()) {
        for (const Stacks& stacks : monitor_.take_stacks()) {
          store([&] { writer_->append(stacks, reporter_.since_launch()); });
        }
      }
      store([&] { writer_->flush(); });
    }
    if (done_) conclude();
  }

 private:
  /// Without a disk there is still a diagnosis to print.
  void store(const std::function<void()>& write) {
    try {
      if (!unwritable_) write();
    } catch (const std::exception& error) {
      unwritable_ = true;
      writer_.reset();
      warn_of_no_record(error.what());
    }
  }

  void fetch_events() {
    while (const auto item = receive(events_)) {
      if (item->kind == FeedItem::Kind::done) {
        done_ = true;
        quiet_ = item->value != 0;
      } else {
        monitor_.note_end(item->number, ExitStatus::from_wait(static_cast<int>(item->value)));
      }
    }
  }

  void fetch_output() {
    size_t bytes = 0;
    for (int count = 0; count < kMostItemsAtOnce; ++count) {
      output_is_heavy_ = count >= kMuchOutput || bytes >= Feed::kMostBytes;
      const auto item = receive(output_);
      if (!item) return;
      bytes += item->bytes.size();
      if (item->kind == FeedItem::Kind::lost) monitor_.note_lost_output(item->value);
      monitor_.take_output(std::nullopt, item->number, item->bytes);
    }
  }

  void take(Observation& observation) {
    observation.seq = next_seq_++;
    if (writer_) writer_->append(observation);
    const Analysis& analysis = history_.observe(observation);
    if (!std::holds_alternative<Sample>(observation.event) &&
        !std::holds_alternative<Activity>(observation.event)) {
      return;
    }
    // What ends the job is told at its end. These may go on for hours, or for ever.
    for (const Finding& finding : analysis.findings()) {
      const bool may_pass = finding.cause == Cause::straggler &&
                            observation.time < finding.time + kBriefestStraggling;
      if ((finding.forecast || is_silent(finding)) && !may_pass) warn(finding);
    }
    // Without steps a detector cannot be sure, but the user can still act in time.
    for (const Finding& notice : analysis.notices()) {
      if (notice.forecast && notice.forecast->time) warn(notice);
    }
  }

  void warn(const Finding& finding) {
    if (!warned_.emplace(finding.rank, finding.cause).second) return;
    errors_.write(fmt::format("stressrig: {} {} on {}: {}\n",
                              errors_.paint(Style::doubtful, "warning:"), name_of(finding.cause),
                              name_subject(finding), finding.evidence));
  }

  RunResult result_of(const History& history) const {
    RunResult result = describe_job(history, Explain::last_failure);
    result.scenario = kName;
    result.dir = dir_;
    if (result.outcome) add_fingerprint(result);
    return result;
  }

  void conclude() {
    monitor_.observe(true);
    history_.duration = reporter_.since_launch();
    RunResult result = result_of(history_);
    const JobView& view = history_.view_for(result);
    store([&] {
      writer_->flush();
      if (!view.ranks().empty()) {
        writer_->write_environment(describe_host(request_->out),
                                   view.ranks().begin()->second.notes);
      }
      writer_->write_result(result);
    });
    if (unwritable_) result.dir.reset();
    try {
      if (request_->result_file) {
        replace_file(*request_->result_file, json_text(encode(result), 2) + "\n");
      }
    } catch (const Error& error) {
      errors_.write(fmt::format("stressrig: {}\n", error.what()));
    }
    if (result.outcome != Outcome::completed && !quiet_) tell(result, view);
    // Last, since the parent waits only so long.
    store([&] { write_run_page(StoredRun(writer_->dir()), result); });
  }

  void tell(const RunResult& result, const JobView& view) const {
    errors_.write(
        fmt::format("\n{}\n",
                    errors_.paint(Style::bold, result.outcome == Outcome::recovered
                                                   ? "stressrig: the job completed after a restart"
                                                   : "stressrig: the job failed")) +
        run_summary(result, view, errors_));
  }

  const WatchRequest* request_;
  const ProbeFolder* folder_;
  Fd output_;
  Fd events_;
  Terminal errors_{STDERR_FILENO};
  History history_;
  std::optional<RunWriter> writer_;
  std::optional<std::string> dir_;
  Reporter reporter_;
  Monitor monitor_;
  std::set<std::pair<std::optional<int>, Cause>> warned_;
  int64_t next_seq_ = 0;
  bool output_is_heavy_ = false;
  bool unwritable_ = false;
  bool done_ = false;
  bool quiet_ = false;
};

}  // namespace

void warn_of_no_record(const std::string& why) {
  Terminal(STDERR_FILENO)
      .write(fmt::format("stressrig: warning: the job goes on without a record: {}\n", why));
}

void record(const WatchRequest& request, const ProbeFolder& folder, WatchedPids pids, Fd output,
            Fd events) {
  prctl(PR_SET_NAME, "stressrig-rec");
  // Out of reach of the terminal's keys, and behind the job in the queue for a CPU.
  setsid();
  std::ignore = nice(kNiceness);
  try {
    Recorder recorder(request, folder, pids, std::move(output), std::move(events));
    remove_stale_pages();
    recorder.run();
  } catch (const std::exception& error) {
    warn_of_no_record(error.what());
  }
}

}  // namespace stressrig
