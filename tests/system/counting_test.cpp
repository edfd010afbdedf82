// Steps, epochs and phases of PyTorch jobs that are easy to miscount.

#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

class Counting : public Rig {
 protected:
  static std::string counts_of(Running job) {
    EXPECT_TRUE(exited(job.finish(), 0));
    const Document rank = job.stored_result()["ranks"][0];
    return fmt::format("{} steps in {} epochs", rank.value("steps", -1), rank.value("epochs", -1));
  }

  /// Passes only if the fault has landed.
  Reply kill_at(const std::string& trigger, const std::string& file, const std::string& habit) {
    return run_scenario(
        fmt::format("cluster: {{ranks_per_node: 1}}\nfaults: [{{kind: kill, at: {{{}}}}}]\n"
                    "workload: {{command: [python3, '{}', {}, '${{STRESSRIG_WORK_DIR}}']}}",
                    trigger, job_file(file), habit));
  }
};

class StackCounting : public Counting, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { use_stack("torch", "torch"); }
};

TEST_P(StackCounting, FindsTwelveStepsInThreeEpochs) {
  EXPECT_EQ(counts_of(start_watch({"python3", job_file("counting.py"), GetParam()})),
            "12 steps in 3 epochs");
}

INSTANTIATE_TEST_SUITE_P(With, StackCounting,
                         testing::Values("persistent_workers", "known_length", "zipped_loaders",
                                         "glance_at_another_loader", "update_in_parts",
                                         "replaced_parameters", "warm_up_from_zero", "state_dicts",
                                         "compiled_update", "full_graph_beside_another",
                                         "training_in_a_thread"),
                         [](const auto& habit) { return habit.param; });

TEST_F(StackCounting, NothingIsReadOrCountedWhileAGraphIsCaptured) {
  EXPECT_EQ(counts_of(start({"watch", "--check-gradients", "--digest-every", "1", "python3",
                             job_file("counting.py"), "captured_graph"})),
            "12 steps in 3 epochs");
}

TEST_F(StackCounting, ACallOfTheAutogradEngineIsABackwardPass) {
  EXPECT_TRUE(exited(kill_at("step: 5, phase: backward", "counting.py", "direct_backward"), 0));
}

TEST_F(StackCounting, ABackgroundSaveSetsNoPhaseButCanBeKilled) {
  Running job = start_watch({"python3", job_file("counting.py"), "background_save", "saved"});
  EXPECT_TRUE(exited(job.finish(), 0));
  Words phases;
  for (const Document& seen : job.observations()) {
    if (seen["type"] == "progress") phases.push_back(seen["phase"].dump());
  }
  EXPECT_GT(phases.size(), 3U);
  EXPECT_THAT(phases, testing::Not(testing::Contains("\"checkpoint\"")));
  EXPECT_TRUE(exited(kill_at("step: 5, phase: checkpoint", "counting.py", "background_save"), 0));
}

using StackKerasCounting = Counting;

TEST_F(StackKerasCounting, AnEpochsLastGroupOfBatchesMayBeShort) {
  use_stack("tensorflow", "keras");
  if (IsSkipped()) return;
  EXPECT_EQ(counts_of(start_watch({"python3", "-c", R"(
import keras, numpy
model = keras.Sequential([keras.layers.Dense(1)])
model.compile("sgd", "mse", steps_per_execution=3)
model.fit(numpy.ones((8, 2)), numpy.ones(8), batch_size=2, epochs=3, verbose=0))"})),
            "12 steps in 3 epochs");
}

class LongCounting : public Counting {
 protected:
  void SetUp() override {
    use_stack("large", "deepspeed");
    env.insert({{"GLOO_SOCKET_IFNAME", "lo"}, {"DS_ACCELERATOR", "cpu"}, {"HOME", scratch.path()}});
  }
};

TEST_F(LongCounting, DeepSpeedWithTwoParameterGroups) {
  for (const char* stage : {"zero1", "zero2", "zero3"}) {
    EXPECT_EQ(counts_of(start_watch({"python3", job_file("large_scale.py"), stage})),
              "10 steps in 0 epochs")
        << stage;
  }
}

TEST_F(LongCounting, MegatronHasABackwardPhase) {
  EXPECT_TRUE(exited(kill_at("step: 5, phase: backward", "large_scale.py", "megatron"), 0));
}

}  // namespace
}  // namespace stressrig::test
