// Detectors are blind: each cause, brought about with no injector, gets the injected one's
// diagnosis.

#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>

#include "probe/own_sockets.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Runs until the test does something to it.
constexpr const char* kSlowJob = "workload: {epochs: 500, step_time: 10ms}\n";
constexpr const char* kOneRank = "cluster: {ranks_per_node: 1}\n";

class Blindness : public Rig {
 protected:
  void expect_alike(Running natural, const std::string& injected, const std::string& diagnosis) {
    const Document by_nature = natural.finish().result();
    EXPECT_EQ(by_nature["faults"].size(), 0U);
    EXPECT_EQ(diagnosis_in(by_nature), diagnosis);
    env.clear();
    EXPECT_EQ(diagnosis_in(run_scenario(injected).result()), diagnosis);
  }

  /// One of rank 1's files, once the job runs.
  static fs::path sample_of(const Running& job) {
    const std::string variables = job.await_process(1).read("environ").value_or("");
    const std::string name = "STRESSRIG_WORK_DIR=";
    return fs::path(&variables.at(variables.find(name) + name.size())) / "data/sample-000001.bin";
  }
};

TEST_F(Blindness, OomKill) {
  use_victim("gorges");
  expect_alike(start_scenario("cluster: {ranks_per_node: 1, limits: {memory: 64MiB}}"),
               std::string(kOneRank) + "faults: [{kind: memory_pressure, at: {step: 8}}]",
               "host_oom on rank 0 trainer: host_oom");
}

TEST_F(Blindness, KillUnderAMemoryLimit) {
  const std::string limit = "cluster: {limits: {memory: {headroom: 64MiB}}}\n";
  Running job = start_scenario(limit + kSlowJob);
  job.await_process(1).send_signal(SIGKILL);
  expect_alike(std::move(job), limit + "faults: [{kind: kill, target: {rank: 1}, at: {step: 8}}]",
               "process_killed on rank 1 trainer: process_killed");
}

TEST_F(Blindness, Hangup) {
  Running job = start_scenario(kSlowJob);
  job.await_process(0).send_signal(SIGHUP);
  expect_alike(std::move(job), "faults: [{kind: kill, signal: HUP, at: {step: 8}}]",
               "hangup on rank 0 trainer: hangup");
}

TEST_F(Blindness, Crash) {
  use_victim("segfaults");
  expect_alike(start_scenario(kOneRank), "faults: [{kind: kill, signal: SEGV, at: {step: 8}}]",
               "process_crash on rank 0 trainer: process_crash");
}

TEST_F(Blindness, DeadLoader) {
  Running job = start_scenario(kSlowJob);
  job.await_process(1, "loader_manager").send_signal(SIGKILL);
  expect_alike(std::move(job),
               "faults: [{kind: kill, target: {rank: 1, process: loader_manager}, at: {step: 8}}]",
               "process_killed on rank 1 loader_manager: process_killed > ipc_broken");
}

TEST_F(Blindness, BrokenConnection) {
  Running job = start_scenario(kSlowJob);
  const Process trainer = job.await_process(1);
  if (!trainer.borrow_descriptor(0)) GTEST_SKIP() << "needs pidfd_getfd";
  for (const int number : trainer.descriptors()) {
    const Fd fd = trainer.borrow_descriptor(number);
    if (fd && probe::unix_stream_peer(fd.get()) == trainer.pid()) shutdown(fd.get(), SHUT_RDWR);
  }
  expect_alike(std::move(job), "faults: [{kind: break_pipe, target: {rank: 1}, at: {step: 8}}]",
               "ipc_broken on rank 1 trainer: ipc_broken");
}

TEST_F(Blindness, StorageError) {
  const std::string in_trainer = "workload: {epochs: 500, step_time: 10ms, data: {workers: 0}}\n";
  Running job = start_scenario(in_trainer);
  // The kernel answers a read of address 0 with EIO.
  const fs::path sample = sample_of(job);
  fs::create_symlink("/proc/self/mem", sample.string() + ".link");
  fs::rename(sample.string() + ".link", sample);
  expect_alike(std::move(job),
               in_trainer + "faults: [{kind: read_error, target: {rank: 1}, at: {step: 8}}]",
               "storage_error on rank 1 trainer: storage_error");
}

TEST_F(Blindness, CorruptData) {
  Running job = start_scenario(kSlowJob);
  ASSERT_TRUE(write_all(open_file(sample_of(job), O_WRONLY).get(), "rot"));
  expect_alike(std::move(job), "faults: [{kind: corrupt_read, target: {rank: 1}, at: {step: 8}}]",
               "data_corruption on rank 1 trainer: data_corruption");
}

TEST_F(Blindness, MemoryLeak) {
  const std::string job =
      "cluster: {ranks_per_node: 1, limits: {memory: {headroom: 200MiB}}}\nworkload: {epochs: 30, "
      "steps_per_epoch: 4}\n";
  use_victim("leaks_memory");
  expect_alike(start_scenario(job), job + "faults: [{kind: leak, amount: 16MiB}]",
               "memory_leak on rank 0 trainer: memory_leak > host_oom");
}

TEST_F(Blindness, DescriptorLeak) {
  const std::string job =
      "cluster: {ranks_per_node: 1, limits: {open_files: {headroom: 125}}}\nworkload: {epochs: 30, "
      "steps_per_epoch: 4}\n";
  use_victim("leaks_descriptors");
  expect_alike(start_scenario(job),
               job + "faults: [{kind: leak, resource: file_descriptors, amount: 10}]",
               "fd_exhaustion on rank 0 trainer: fd_exhaustion");
}

TEST_F(Blindness, ThreadLeak) {
  const std::string job = std::string(kOneRank) + "workload: {epochs: 30, steps_per_epoch: 4}\n";
  use_victim("leaks_threads");
  expect_alike(start_scenario(job), job + "faults: [{kind: leak, resource: threads, amount: 4}]",
               "pid_exhaustion on rank 0 trainer: pid_exhaustion");
}

TEST_F(Blindness, GrowthThatLevelsOffIsNoFinding) {
  use_victim("warms_up");
  EXPECT_EQ(diagnosis_in(run_scenario(kOneRank).result()), "none");
}

TEST_F(Blindness, ObservationsDoNotTellOfTheInjection) {
  for (const char* scenario : {"ddp_peer_oom", "flaky_read", "epoch_leak"}) {
    Running job = start({"run", scenario});
    ASSERT_TRUE(exited(job.finish(), 0));
    const std::string stream = read_file(job.run_folder() / "observations.jsonl");
    EXPECT_THAT(stream, HasSubstr(R"("type":"exit")"));
    for (const char* word : {scenario, "memory_pressure", "read_error", "leak", "tenant", "inject",
                             "STRESSRIG_", "probe"}) {
      EXPECT_THAT(stream, Not(HasSubstr(word)));
    }
  }
}

}  // namespace
}  // namespace stressrig::test
