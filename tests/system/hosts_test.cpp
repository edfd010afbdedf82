// What stressrig does, and what `doctor` says, on hosts that deny it its first choices.

#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Restricted : public Rig, public testing::WithParamInterface<HostKind> {
 protected:
  void SetUp() override { use_host(GetParam()); }
};

TEST_P(Restricted, DoctorSaysWhatEachFaultGetsAndWhatToAskFor) {
  const Document node = stressrig({"doctor", "--json"}).json()["nodes"][0];
  std::map<std::string, Document> mechanisms;
  for (const char* group : {"faults", "limits"}) {
    for (const Document& row : node[group]) {
      std::string name = row["name"];
      if (row["process"].is_string()) name += " " + row["process"].get<std::string>();
      mechanisms[name] = row["mechanism"];
      const bool wanting = row["mechanism"].is_null() || row["emulated"] == true;
      EXPECT_EQ(row["why"].is_string(), wanting) << row;
      EXPECT_EQ(row["advice"].is_string(), wanting) << row;
    }
  }
  EXPECT_EQ(mechanisms.at("memory_pressure"), "userspace");
  EXPECT_EQ(mechanisms.at("break_pipe"), "probe");
  EXPECT_EQ(mechanisms.at("break_pipe loader_worker"), nullptr);
  EXPECT_EQ(mechanisms.at("shm"), nullptr);
  EXPECT_THAT(stressrig({"doctor"}).output,
              AllOf(HasSubstr("userspace (emulated)"), HasSubstr("to get more: "),
                    HasSubstr(GetParam() == HostKind::container ? "Operation not permitted"
                                                                : "Function not implemented")));
}

TEST_P(Restricted, WhatCannotBeDoneIsSkippedWithTheReason) {
  const std::map<std::string, std::string> reasons{
      {"cluster: {limits: {shm: 8MiB}}", "cannot make a mount namespace"},
      {"faults: [{kind: break_pipe, target: {process: loader_worker}}]", "pidfd_getfd fails"},
      {"faults: [{kind: memory_pressure}]", "would be emulated"}};
  for (const auto& [scenario, reason] : reasons) {
    const Reply reply = run_scenario(scenario, {"--no-emulation"});
    EXPECT_TRUE(exited(reply, 3));
    EXPECT_EQ(reply.result()["verdict"], "skipped");
    EXPECT_THAT(reply.result()["reason"].get<std::string>(), HasSubstr(reason));
  }
}

TEST_P(Restricted, TheCatalogueFailsTheSameWayAsOnThisHost) {
  const Words arguments = run_built_in_catalogue();
  const Reply restricted = stressrig(arguments);
  ASSERT_TRUE(exited(restricted, 0));
  use_host(HostKind::this_host);
  const Document usual = stressrig(arguments).json()["runs"];
  const Document runs = restricted.json()["runs"];
  ASSERT_EQ(runs.size(), usual.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    EXPECT_EQ(runs[i]["fingerprint"], usual[i]["fingerprint"]) << runs[i]["scenario"];
    for (const Document& fault : runs[i]["faults"]) {
      EXPECT_EQ(fault["emulated"], fault["kind"] == "memory_pressure") << fault;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, Restricted, testing::Values(HostKind::container, HostKind::old_kernel),
                         [](const auto& kind) { return name_of(kind.param); });

}  // namespace
}  // namespace stressrig::test
