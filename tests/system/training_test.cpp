// The workload really trains, and reproducibly.

#include <set>

#include "core/text.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

class Training : public Rig, public testing::WithParamInterface<std::string> {
 protected:
  struct Trained {
    std::vector<double> losses;
    std::string weights;
  };

  /// Three ranks, with whom the order of additions shows in the weights.
  Trained train(const std::string& data, const std::string& seed = "1") {
    Running job = start_scenario("cluster: {ranks_per_node: 3}\nworkload: {model: " + GetParam() +
                                     ", epochs: 5, data: " + data + "}",
                                 {"--seed", seed});
    const Reply reply = job.finish();
    EXPECT_TRUE(exited(reply, 0));
    EXPECT_EQ(diagnosis_in(reply.result()), "none");
    Trained trained;
    std::multiset<std::string> weights;
    for (const Document& observation : job.observations()) {
      const Words words = split(observation.value("text", ""), ' ');
      if (words[0] == "weights") weights.insert(trained.weights = words.back());
      if (words[0] == "epoch" && observation["rank"] == 0) {
        trained.losses.push_back(std::stod(words.back()));
      }
    }
    EXPECT_EQ(weights.count(trained.weights), 3U) << "all ranks hold the same weights";
    return trained;
  }
};

TEST_P(Training, LearnsTheSameWeightsFromTheSameSeed) {
  const Trained first = train("{workers: 2}");
  ASSERT_EQ(first.losses.size(), 5U);
  EXPECT_LT(first.losses.back(), first.losses.front() / 2);
  EXPECT_EQ(train("{workers: 2}").weights, first.weights);
  EXPECT_EQ(train("{workers: 0, cache: true}").weights, first.weights);
  EXPECT_NE(train("{workers: 2}", "2").weights, first.weights);
}

INSTANTIATE_TEST_SUITE_P(Models, Training, testing::Values("mlp", "cnn", "transformer"),
                         [](const auto& model) { return model.param; });

TEST(Workload, RunsAloneWithNoEnvironment) {
  const Captured alone = capture(
      {.argv = {"env", "-i", build_dir() / "bin/stressrig-workload", "--epochs", "1"}}, kTimeout);
  EXPECT_EQ(alone.status.code, 0) << alone.errors;
  EXPECT_THAT(alone.output, testing::HasSubstr("epoch 1/1 loss "));
}

}  // namespace
}  // namespace stressrig::test
