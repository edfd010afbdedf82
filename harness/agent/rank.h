#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/spawn.h"
#include "harness/agent/log_reader.h"
#include "harness/agent/probe_channel.h"
#include "harness/agent/process_table.h"
#include "harness/agent/rank_limits.h"
#include "harness/agent/reporter.h"
#include "harness/host/host.h"
#include "injectors/fault.h"

namespace stressrig {

/// One rank on this node: starts it, and turns what it does into observations.
class Rank : public Target {
 public:
  /// Prepares the rank, so that rules can be armed in its page before it starts.
  Rank(int number, const Launch& job, const Host& host, const fs::path& page_folder,
       Reporter& reporter);

  void launch(Command command);

  /// Reports what is new. With `last`, all of its processes are gone.
  void observe(bool last = false);

  /// The trainer waits meanwhile.
  void apply_limits_after_first_step();

  void add_waits(std::vector<pollfd>& waits) const;

  int number() const { return number_; }
  bool has_limits() const { return !limits_.empty(); }
  bool trainer_running() const { return !table_.living(Role::trainer).empty(); }
  ProcessTable& table() { return table_; }

  const Process& process(Role role) const override;
  std::vector<const Process*> processes() const override { return table_.living(); }
  std::optional<ExitStatus> end_of(pid_t pid) const override { return table_.end_of(pid); }
  const Process& start_helper(const std::function<int()>& body) override;
  MemoryGroup& memory() override { return *memory_; }
  probe::Page& page() override { return channel_.page(); }

 private:
  const Process& adopt(pid_t pid, std::optional<Role> role);
  void enforce_memory_limit();
  void take_reports(bool last);
  void report_progress(bool now);
  void report_ceilings();
  void report(std::vector<Event> events);

  int number_;
  Reporter* reporter_;
  std::unique_ptr<MemoryGroup> memory_;
  RankLimits limits_;
  ProbeChannel channel_;
  Pipe output_;
  LogReader log_;
  ProcessTable table_;
  const Process* trainer_ = nullptr;

  Progress reported_;
  Duration next_progress_{};
  Duration next_ceilings_{};
  int64_t oom_kills_ = 0;
  int64_t reports_left_;
  int64_t reports_dropped_ = 0;
};

}  // namespace stressrig
