#pragma once

#include <cstdlib>

#include "tests/support/rig.h"

namespace stressrig::test {

/// For tests that run on the login node of within.sh's cluster.
class ClusterRig : public Rig {
 protected:
  void SetUp() override {
    if (std::getenv("STRESSRIG_TEST_CLUSTER") == nullptr) {
      GTEST_SKIP() << "run by ./dev test cluster";
    }
  }

  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_TRUE(eventually([] { return output_of({"squeue", "--noheader"}).empty(); }, 60s));
  }

  static std::string output_of(Words command) {
    return capture({.argv = std::move(command)}, kTimeout).output;
  }

  static constexpr const char* kEndless = R"(
timeout: 4m
survivor_grace: 1s
cluster: {nodes: 3, ranks_per_node: 1, limits: {memory: 512MiB}}
workload: {epochs: 10000, step_time: 10ms}
)";
};

}  // namespace stressrig::test
