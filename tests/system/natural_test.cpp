// Detectors are blind: with no injector, under `watch`, PyTorch gets the diagnosis that the shipped
// scenario expects of the injected fault.

#include <fmt/format.h>
#include <netinet/in.h>

#include <csignal>

#include "core/host/own_mounts.h"
#include "core/text.h"
#include "harness/record/stored_run.h"
#include "tests/support/recordings.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

class StackNatural : public Rig {
 protected:
  void SetUp() override {
    use_stack("torch", "torch");
    env["GLOO_SOCKET_IFNAME"] = "lo";
    env["TMPDIR"] = scratch.path();
  }

  Running watch(const std::string& trouble, const std::string& ranks = "2") {
    return start({"watch", "--check-gradients", "--digest-every=5", "--stall-timeout", "3s", "--",
                  "torchrun", "--nproc-per-node", ranks, "--rdzv-backend=c10d",
                  "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1",
                  job_file("ddp_trouble.py"), trouble});
  }

  static void end_once_hung(const Running& job) {
    EXPECT_TRUE(
        eventually([&] { return job.errors().find("warning: hang") != std::string::npos; }));
    kill(job.pid(), SIGTERM);
  }

  void expect_as_in(const std::string& scenario, Running& job) {
    job.finish();
    SCOPED_TRACE(job.errors());
    EXPECT_EQ(findings_again(job.run_folder()), job.stored_result()["findings"]);
    expect_diagnosis_of(shipped_plan(scenario), Origin::natural,
                        StoredRun(job.run_folder()).result_so_far().diagnosis);
    keep_recording(job.run_folder(), Origin::natural, scenario);
  }

  void expect_as_in(const std::string& scenario, const std::string& trouble,
                    const std::string& ranks = "2") {
    Running job = watch(trouble, ranks);
    expect_as_in(scenario, job);
  }
};

TEST_F(StackNatural, Deadlock) {
  Running job = watch("blocks");
  end_once_hung(job);
  expect_as_in("ddp_deadlock", job);
}

TEST_F(StackNatural, EndlessLoop) {
  Running job = watch("spins");
  end_once_hung(job);
  expect_as_in("ddp_endless_loop", job);
}

TEST_F(StackNatural, SlowRank) {
  expect_as_in("ddp_slow_rank", "works_harder");
}

TEST_F(StackNatural, CpuOverload) {
  expect_as_in("ddp_cpu_overload", "is_crowded");
}

TEST_F(StackNatural, SlowStorage) {
  expect_as_in("ddp_slow_storage", "reads_slowly");
}

TEST_F(StackNatural, Reset) {
  expect_as_in("ddp_connection_reset", "is_reset");
}

TEST_F(StackNatural, NanGradient) {
  expect_as_in("ddp_nan_gradient", "takes_root");
}

TEST_F(StackNatural, Divergence) {
  expect_as_in("ddp_bit_flip", "drifts", "3");
}

TEST_F(StackNatural, FullDisk) {
  Running job = watch("fills_disk");
  expect_as_in("ddp_disk_full", job);
  EXPECT_EQ(diagnosis_in(job.stored_result()), "disk_full on rank 1 trainer: disk_full");
}

TEST_F(StackNatural, FullSharedMemory) {
  before_exec = [] { enter_private_shm(kMiB * 32); };
  if (const auto why = try_in_child(before_exec)) GTEST_SKIP() << *why;
  expect_as_in("ddp_shm_full", "shares_much");
}

TEST_F(StackNatural, SkippedCollective) {
  Running job = watch("skips");
  const Process culprit = job.await_process(1);
  // At its end it fails or hangs.
  eventually(
      [&] { return culprit.dying() || job.errors().find("warning: hang") != std::string::npos; });
  culprit.send_signal(SIGKILL);
  expect_as_in("ddp_skipped_all_reduce", job);
}

TEST_F(StackNatural, Stop) {
  Running job = watch("goes_on");
  const Process culprit = job.await_process(1);
  culprit.send_signal(SIGSTOP);
  EXPECT_TRUE(eventually([&] { return job.errors().find("warning: hang") != std::string::npos; }));
  culprit.send_signal(SIGKILL);
  expect_as_in("ddp_paused", job);
}

TEST_F(StackNatural, Hangup) {
  Running job = watch("goes_on");
  job.await_process(1).send_signal(SIGHUP);
  expect_as_in("ddp_terminal_closed", job);
}

TEST_F(StackNatural, Preemption) {
  Running job = watch("goes_on");
  const Process trainer = job.await_process(1);
  const Process worker = job.await_process(1, "loader_worker");
  for (const int signal : {SIGSTOP, SIGTERM, SIGCONT}) {
    trainer.send_signal(signal);
    worker.send_signal(signal);
  }
  expect_as_in("ddp_preempted", job);
}

TEST_F(StackNatural, TakenPort) {
  const Fd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!listener) FAIL() << "no socket";
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  ASSERT_TRUE(bind(listener.get(), generic, size) == 0 && listen(listener.get(), 1) == 0 &&
              getsockname(listener.get(), generic, &size) == 0);
  Running job = start_watch({"torchrun", "--nproc-per-node=2",
                             fmt::format("--master-port={}", ntohs(address.sin_port)),
                             job_file("ddp_trouble.py"), "none"});
  expect_as_in("ddp_port_in_use", job);
}

}  // namespace
}  // namespace stressrig::test
