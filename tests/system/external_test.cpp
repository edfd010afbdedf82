// A user's own detectors in a live run.

#include <fmt/format.h>

#include "core/text.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;
using External = Rig;

TEST_F(External, TheExampleAndAPatternMeetExpectations) {
  const Reply reply = run_scenario(fmt::format(R"(
faults: [{{kind: pause, target: {{rank: 1}}, at: {{step: 12}}, for: 3s}}]
detectors:
  - {{name: mine, command: [python3, '{}']}}
  - {{name: watchdog, log: 'epoch 3/(?P<rank>\d+)', cause: straggler}}
expect:
  diagnosis: {{cause: hang, rank: 1}}
  findings:
    - {{detector: mine, cause: hang, rank: 1, within: 10s}}
    - {{detector: watchdog, cause: straggler}}
)",
                                               (source_dir() / "examples/idle_rank.py").string()));
  EXPECT_TRUE(exited(reply, 0));
  const Document result = reply.result();
  EXPECT_EQ(result["detectors"][0]["state"], "ok");
  // The pattern took the 3 of "epoch 3/3" for a rank, once for both lines.
  EXPECT_EQ(result["findings"].back()["rank"], 3);
  EXPECT_EQ(result["findings"].size(), 3U);
}

TEST_F(External, OneThatBreaksDownDoesNotDisturbTheRun) {
  const Reply reply = run_scenario(R"(
workload: {epochs: 100}
faults: [{kind: kill, target: {rank: 1}, at: {step: 500}}]
detectors:
  - {name: a, command: [sh, -c, 'echo out of luck >&2; exit 3']}
  - {name: b, command: [no-such-program]}
  - {name: c, command: [sleep, 100], timeout: 300ms}
  - {name: d, command: [sh, -c, 'cat > /dev/null; sleep 100'], timeout: 300ms}
  - {name: e, command: [printf, '\377\033[2J{\n{"cause": "gremlins"}\n{"cause": "hang", "rank": -1}']}
  - {name: f, command: [yes, '{"cause": "hang", "rank": 99}']}
expect: {diagnosis: {cause: process_killed, rank: 1}}
)");
  EXPECT_TRUE(exited(reply, 0));
  Words states;
  const Document detectors = reply.result()["detectors"];
  for (const Document& detector : detectors) states.push_back(detector["state"]);
  EXPECT_EQ(join(states, " "), "crashed crashed hung hung nonsense nonsense");
  EXPECT_THAT(detectors[0]["why"].get<std::string>(), HasSubstr("code 3: out of luck"));
  EXPECT_EQ(reply.errors.find('\x1b'), std::string::npos);
}

TEST_F(External, ABuiltInFindingDoesNotStandInForIt) {
  EXPECT_TRUE(exited(run_scenario(R"(
faults: [{kind: kill, at: {step: 5}}]
detectors: [{name: mine, command: ['true']}]
expect: {findings: [{detector: mine, cause: process_killed}]}
)"),
                     1));
}

TEST_F(External, GetsExactlyTheStoredObservations) {
  const fs::path copy = scratch.path() / "copy";
  Running job = start_scenario(fmt::format(
      R"(detectors: [{{name: mine, command: [sh, -c, 'cat > "$0"', '{}']}}])", copy.string()));
  EXPECT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(read_file(copy), read_file(job.run_folder() / "observations.jsonl"));
}

}  // namespace
}  // namespace stressrig::test
