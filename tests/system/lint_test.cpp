// What `lint` tells of a scenario.

#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Lint : public Rig {
 protected:
  Reply lint(const std::string& yaml) {
    return stressrig({"lint", "--json", scratch.write("s.yaml", yaml)});
  }

  static Words errors_in(const Reply& reply) {
    Words errors;
    for (const Document& each : reply.json()["files"][0].value("errors", Document::array())) {
      errors.push_back(each["error"]);
    }
    return errors;
  }
};

TEST_F(Lint, ShowsEveryMistakeOnceAndInOrder) {
  const Reply reply = lint(R"(timeout: 60
workload: {epohcs: 3}
matrix: {seed: [1, 2], workload.width: 8}
faults:
  - {kind: kil}
  - {kind: kill, target: {rank: 7}, at: {step: 1, epoch: 1}}
expect: {outcome: fialed, ranks: {9: {steps: 1}}})");
  EXPECT_TRUE(exited(reply, 2));
  const Words errors = errors_in(reply);
  EXPECT_THAT(errors, ElementsAre(HasSubstr(":1:10: timeout"), HasSubstr("did you mean 'epochs'"),
                                  HasSubstr("needs a list"), HasSubstr("did you mean 'kill'"),
                                  HasSubstr("no rank 7"), HasSubstr("exactly one of"),
                                  HasSubstr("did you mean 'failed'"), HasSubstr("no rank 9")));
  for (const std::string& error : errors) EXPECT_THAT(reply.errors, HasSubstr(error + "\n"));
  const Document file = reply.json()["files"][0];
  EXPECT_EQ(file["error"], errors.at(0));
  EXPECT_EQ(file["line"], 1);
}

TEST_F(Lint, DoesNotReportWhatOnlyFollowsFromAMistake) {
  for (const char* yaml : {
           "clustr: {ranks_per_node: 4}\nfaults: [{kind: kill, target: {rank: 3}}]",
           "cluster: {ranks_per_node: four}\nfaults: [{kind: kill, target: {rank: 3}}]",
           "faults: [{kind: kil}]\nexpect: {diagnosis: {cause: hang, within: 1s}}",
           "faults: [{kind: kill, at: {step: x}}]",
           "faults: [{kind: leak, amuont: 1MiB}]",
           "workload: {command: x}\nfaults: [{kind: kill, target: {process: launcher}}]",
           "mitigations: [{kind: restrat}]\nfaults: [{kind: kill, at: {step: 1, attempt: 2}}]",
           "detectors: [{name: mine, log: x, cause: hnag}]\nexpect: {findings: [{detector: mine}]}",
       }) {
    EXPECT_EQ(errors_in(lint(yaml)).size(), 1U) << yaml;
  }
}

TEST_F(Lint, RefusesALauncherThatWouldBeStartedForEachRank) {
  for (const std::string command :
       {"[torchrun, train.py]", "[/opt/env/bin/deepspeed, train.py]",
        "[python3, -u, -m, torch.distributed.run, train.py]", "[accelerate, launch, train.py]",
        "[env, A=1, mpirun, -n, 2, a.out]", "[bash, -lc, 'cd src && exec torchrun train.py']"}) {
    const Reply reply = lint("workload: {command: " + command + "}");
    EXPECT_TRUE(exited(reply, 2)) << command;
    EXPECT_THAT(reply.errors, AllOf(HasSubstr("s.yaml:1:21"), HasSubstr("'per: node'")));
    EXPECT_TRUE(exited(lint("workload: {per: node, command: " + command + "}"), 0));
  }
  const Reply meant = lint("workload: {per: rank, command: [torchrun, train.py]}");
  EXPECT_TRUE(exited(meant, 0));
  EXPECT_THAT(meant.errors, HasSubstr("torchrun starts its own ranks"));
  EXPECT_THAT(lint("workload: {command: [python3, train.py, --strategy, deepspeed]}").errors,
              IsEmpty());
}

TEST_F(Lint, RunOnlyWarnsOfSuchALauncher) {
  const fs::path launcher = scratch.write("bin/torchrun", "#!/bin/sh\n");
  fs::permissions(launcher, fs::perms::owner_all);
  const Reply reply = run_scenario("workload: {command: ['" + launcher.string() + "']}");
  EXPECT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.errors, HasSubstr("torchrun starts its own ranks"));
}

TEST_F(Lint, TheReferenceNamesTheKeysOfACommandAsTheyAreWritten) {
  EXPECT_THAT(stressrig({"__reference"}).output,
              AllOf(HasSubstr("| `workload.command` |"), HasSubstr("| `workload.model` |"),
                    testing::Not(HasSubstr("workload.workload"))));
}

}  // namespace
}  // namespace stressrig::test
