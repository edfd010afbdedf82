// Many short runs in a row, in some of which one of stressrig's own processes is killed.

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <random>
#include <thread>

#include "core/error.h"
#include "core/host/host.h"
#include "core/host/own_cgroup.h"
#include "harness/record/stored_run.h"
#include "tests/support/rig.h"
#include "tests/support/stored_runs.h"

namespace stressrig::test {
namespace {

using testing::IsEmpty;

class LongSoak : public Rig {
 protected:
  /// All that a run could leave outside its record.
  std::set<std::string> belongings() const {
    std::set<std::string> found;
    std::vector<fs::path> places{shared_memory_folder(), work.path()};
    if (const auto cgroup =
            locate_cgroup(read_file("/proc/self/cgroup"), read_file("/proc/self/mountinfo"))) {
      places.push_back(cgroup->folder);
    }
    for (const fs::path& place : places) {
      for (const fs::path& entry : list_folder(place)) {
        if (entry.filename().string().starts_with("stressrig")) found.insert(entry);
      }
    }
    for (const std::string& mount : split(read_file("/proc/self/mountinfo"), '\n')) {
      found.insert(mount);
    }
    return found;
  }

  /// False if the run was over first.
  bool kill_one_of(const Running& job) {
    std::this_thread::sleep_for(std::chrono::milliseconds(rng() % 150));
    std::vector<pid_t> pids = descendants_of(job.pid());
    pids.push_back(job.pid());
    std::vector<Process> own;
    for (const pid_t pid : pids) {
      auto process = Process::find(pid);
      const std::string name = process ? process->read("comm").value_or("") : "";
      const bool is_own = name.starts_with("stressrig-") || pid == job.pid();
      if (process && is_own && !process->dying()) own.push_back(std::move(*process));
    }
    return !own.empty() && own[rng() % own.size()].send_signal(SIGKILL);
  }

  /// A namespace lasts no longer than its processes, since none is ever mounted.
  static bool no_process_is_left() {
    return eventually(
        [] {
          while (waitpid(-1, nullptr, WNOHANG) > 0) {
          }
          return descendants_of(getpid()).empty();
        },
        5s);
  }

  static void expect_no_wrong_verdict(const fs::path& run, bool was_killed) {
    const StoredRun stored(run);
    EXPECT_NO_THROW(stored.read_observations([](const Observation&) {}));
    EXPECT_NO_THROW(stored.read_faults([](const FaultEntry&) {}));
    const RunResult result = stored.result_so_far();
    if (was_killed && result.verdict == Verdict::inconclusive) return;
    EXPECT_EQ(result.verdict, Verdict::pass) << result.reason.value_or("");
  }

  Scratch work;
  std::mt19937 rng{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed): so
                        // that a failure comes again
};

TEST_F(LongSoak, AThousandRunsLeaveNothingAndGiveNoWrongVerdict) {
  // Whatever is orphaned comes here.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  use_victim("trains");
  const auto before = belongings();
  int killed = 0;
  for (int run = 0; run < 1000 && !HasFailure(); ++run) {
    SCOPED_TRACE(run);
    const int nodes = run % 3 == 0 ? 2 : 1;
    Running job = start_scenario(
        fmt::format(R"(
cluster: {{nodes: {}, ranks_per_node: {}, limits: {{memory: 256MiB{}}}}}
faults: [{{kind: kill, target: {{rank: 1}}, at: {{step: 12}}}}]
expect: {{outcome: failed, diagnosis: {{cause: process_killed, rank: 1}}}})",
                    nodes, 3 - nodes, run % 7 == 0 && geteuid() == 0 ? ", shm: 64MiB" : ""),
        {"--work-dir", work.path()});
    const bool was_killed = run % 10 == 4 && kill_one_of(job);
    killed += was_killed ? 1 : 0;
    job.finish();
    EXPECT_TRUE(no_process_is_left());
    for (const fs::path& folder : runs_below(job.folder())) {
      expect_no_wrong_verdict(folder, was_killed);
    }
    // One that is killed before it has stored a result has started nothing.
    EXPECT_TRUE(was_killed || !runs_below(job.folder()).empty());
    std::vector<std::string> left;
    std::ranges::set_difference(belongings(), before, std::back_inserter(left));
    EXPECT_THAT(left, IsEmpty());
    fs::remove_all(job.folder());
  }
  EXPECT_GE(killed, 80);
  RecordProperty("killed", killed);
}

}  // namespace

}  // namespace stressrig::test
