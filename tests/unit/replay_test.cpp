// Detectors are pure, so a recording of a real run tests them as well as the run did. The natural
// recordings show that they are blind: with no injector, PyTorch gets the diagnosis that the
// scenario expects of the injected fault.

#include "harness/diagnose/replay.h"

#include <gmock/gmock.h>

#include "core/json.h"
#include "tests/support/recordings.h"

namespace stressrig::test {
namespace {

struct Recording {
  Origin origin;
  fs::path file;

  std::string scenario() const { return file.stem().stem(); }
};

std::vector<Recording> recordings(Origin origin) {
  std::vector<Recording> all;
  for (const fs::path& file : list_folder(recordings_folder(origin))) all.push_back({origin, file});
  return all;
}

class Replay : public testing::TestWithParam<Recording> {};

TEST_P(Replay, GivesTheDiagnosisThatTheScenarioExpects) {
  const Plan plan = shipped_plan(GetParam().scenario());
  const std::string text = read_recording(GetParam().file);
  for (const char* path : {"/home/", "/root/", "/tmp/"}) {
    EXPECT_EQ(text.find(path), std::string::npos) << "the recording holds a path in " << path;
  }
  const History history = replay({plan.detection, [&](const ObservationHandler& take) {
                                    for (const std::string& line : split(trim(text), '\n')) {
                                      take(parse_json<Observation>(line));
                                    }
                                  }});
  ASSERT_TRUE(history.duration > Duration{});
  const Explain which =
      GetParam().origin == Origin::natural ? Explain::last_failure : Explain::first_failure;
  expect_diagnosis_of(plan, GetParam().origin, describe_job(history, which).diagnosis);
}

std::string name_of_recording(const testing::TestParamInfo<Recording>& each) {
  return each.param.scenario();
}

INSTANTIATE_TEST_SUITE_P(Injected, Replay, testing::ValuesIn(recordings(Origin::injected)),
                         name_of_recording);
INSTANTIATE_TEST_SUITE_P(Natural, Replay, testing::ValuesIn(recordings(Origin::natural)),
                         name_of_recording);

}  // namespace
}  // namespace stressrig::test
