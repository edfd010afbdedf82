// However a run ends, its job is gone and its record can be read.

#include <algorithm>
#include <csignal>
#include <set>

#include "core/host/own_cgroup.h"
#include "core/text.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

constexpr Duration kPromised = 2s;

/// The limit and the fault make a run own all that it can: cgroups, and a co-tenant.
constexpr const char* kScenario = R"(
cluster: {ranks_per_node: 2, limits: {memory: 256MiB}}
faults: [{kind: memory_pressure, size: 8MiB, at: {step: 1}}]
)";

class Cleanup : public Rig, public testing::WithParamInterface<HostKind> {
 protected:
  void SetUp() override { use_host(GetParam()); }

  /// Starts an unruly job, and notes all that it has.
  Running start_job(const std::string& more = "") {
    use_victim("unruly");
    Running job = start_scenario(kScenario + more);
    for (const int rank : {0, 1}) {
      for (const char* text : {"daemon", "stopping"}) job.await({{"rank", rank}, {"text", text}});
      job.await({{"rank", rank}, {"type", "sample"}, {"step", 2}});
      note_folders(job.await_process(rank));
    }
    for (const pid_t pid : descendants_of(job.pid())) {
      if (auto process = Process::find(pid)) processes_.push_back(std::move(*process));
    }
    // Keeper, agent and co-tenant; and for each rank a trainer, a stopped child and a daemon.
    EXPECT_GE(processes_.size(), 9U);
    return job;
  }

  void kill_own(const std::string& name, int signal = SIGKILL) {
    const auto found = std::ranges::find(processes_, name + "\n", [](const Process& process) {
      return process.read("comm").value_or("");
    });
    ASSERT_NE(found, processes_.end()) << name;
    ASSERT_TRUE(found->send_signal(signal));
  }

  bool all_gone() const { return std::ranges::all_of(processes_, &Process::dying); }

  void expect_no_folders() const {
    for (const fs::path& folder : folders_) {
      EXPECT_TRUE(eventually([&] { return !fs::exists(folder); })) << folder;
    }
  }

  /// Expects the job to vanish now, and gives the stored result.
  Document expect_clean_end(Running& job, int code) {
    EXPECT_TRUE(eventually([&] { return all_gone(); }, kPromised));
    EXPECT_TRUE(exited(job.finish(), code));
    expect_no_folders();
    EXPECT_GT(job.observations().size(), 4U);
    EXPECT_TRUE(exited(stressrig({"lint", job.run_folder() / "plan.yaml"}), 0));
    return Document::parse(read_file(job.run_folder() / "result.json"));
  }

 private:
  void note_folders(const Process& trainer) {
    for (const std::string& variable : split(trainer.read("environ").value_or(""), '\0')) {
      const fs::path value = variable.substr(variable.find('=') + 1);
      if (variable.starts_with("STRESSRIG_WORK_DIR=")) folders_.insert(value);
      if (variable.starts_with("STRESSRIG_PROBE_FOLDER=")) folders_.insert(value);
    }
    const auto cgroup =
        locate_cgroup(trainer.read("cgroup").value_or(""), read_file("/proc/self/mountinfo"));
    if (cgroup && cgroup->folder.filename().string().starts_with("stressrig-")) {
      folders_.insert(cgroup->folder);
    }
    EXPECT_GE(folders_.size(), 2U);
  }

  std::vector<Process> processes_;
  std::set<fs::path> folders_;
};

TEST_P(Cleanup, AfterCtrlC) {
  Running job = start_job();
  kill(job.pid(), SIGINT);
  const Document result = expect_clean_end(job, 128 + SIGINT);
  EXPECT_EQ(result["verdict"], "inconclusive");
  EXPECT_EQ(result["reason"], "stopped by SIGINT");
  EXPECT_EQ(result["ranks"][0]["ended_by_harness"], true);
  EXPECT_EQ(diagnosis_in(result), "none");
}

TEST_P(Cleanup, AfterTheTimeout) {
  // The job must be up before its time is, so the timeout follows this machine's speed. The
  // victim ends by itself after 120 s.
  const Duration began = monotonic_now();
  Running trial = start_job();
  const Duration timeout = std::clamp<Duration>((monotonic_now() - began) * 3, 8s, 100s);
  kill(trial.pid(), SIGINT);
  trial.finish();

  Running job = start_job("timeout: " + exact_text(timeout) + "\nexpect: {outcome: hung}");
  job.await({{"type", "exit"}});
  const Document result = expect_clean_end(job, 0);
  EXPECT_LT(result["duration_s"].get<double>(), seconds_of(timeout + kPromised));
  EXPECT_EQ(diagnosis_in(result), "none");
}

TEST_P(Cleanup, AfterTheControllerIsKilled) {
  Running job = start_job();
  kill(job.pid(), SIGKILL);
  const Document result = expect_clean_end(job, 128 + SIGKILL);
  EXPECT_EQ(result["verdict"], "inconclusive");
  EXPECT_THAT(result["reason"].get<std::string>(), HasSubstr("not finished"));
}

TEST_P(Cleanup, AfterTheKeeperIsKilled) {
  Running job = start_job();
  kill_own("stressrig-keep");
  EXPECT_EQ(expect_clean_end(job, 3)["reason"], "the agent's keeper was killed");
}

TEST_P(Cleanup, AfterTheAgentIsKilled) {
  Running job = start_job();
  kill_own("stressrig-agent");
  EXPECT_EQ(expect_clean_end(job, 3)["reason"], "the agent died");
}

TEST_P(Cleanup, AfterTheCoTenantIsKilled) {
  Running job = start_job();
  kill_own("co-tenant");
  EXPECT_THAT(expect_clean_end(job, 3)["reason"].get<std::string>(),
              HasSubstr("the co-tenant was killed by SIGKILL"));
}

TEST_P(Cleanup, AfterAllAreKilledTheNextRunDoesIt) {
  Running job = start_job();
  // Stopped first, so that none has time to clean up after another.
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const char* name : {"co-tenant", "stressrig-agent", "stressrig-keep"}) {
      kill_own(name, signal);
    }
    kill(job.pid(), signal);
  }
  job.finish();
  EXPECT_FALSE(all_gone());
  env.clear();
  EXPECT_TRUE(exited(stressrig({"run", "healthy"}), 0));
  EXPECT_TRUE(eventually([&] { return all_gone(); }, kPromised));
}

INSTANTIATE_TEST_SUITE_P(On, Cleanup,
                         testing::Values(HostKind::this_host, HostKind::container,
                                         HostKind::old_kernel),
                         [](const auto& kind) { return name_of(kind.param); });

using SeveralRuns = Rig;

TEST_F(SeveralRuns, AtTheSameTimeDoNotCollide) {
  const Words arguments{"run", "--json", "ddp_peer_oom",        "--repeat",
                        "3",   "--out",  scratch.path() / "out"};
  std::array jobs{start(arguments), start(arguments), start(arguments)};
  std::set<std::string> fingerprints;
  for (Running& job : jobs) {
    const Reply reply = job.finish();
    ASSERT_TRUE(exited(reply, 0));
    for (const Document runs = reply.json()["runs"]; const Document& run : runs) {
      fingerprints.insert(run["fingerprint"].get<std::string>());
    }
  }
  EXPECT_EQ(fingerprints.size(), 1U);
  EXPECT_EQ(list_folder(scratch.path() / "out/ddp_peer_oom").size(), 9U);
}

}  // namespace
}  // namespace stressrig::test
