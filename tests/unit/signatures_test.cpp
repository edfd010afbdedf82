#include "harness/diagnose/signatures/signatures.h"

#include <gtest/gtest.h>

#include "harness/diagnose/signatures/line_filter.h"
#include "harness/scenario/load.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

TEST(Signatures, TheFilterPassesAMatchAtAnyOffsetAndRulesOutPlainLines) {
  const Signatures signatures;
  const LineFilter filter(signatures);
  for (const std::string message :
       {"Killed", "Bus error", "EOFError", "KeyError: 3", "NVRM: Xid", "exit code 137"}) {
    for (size_t offset = 0; offset < 7; ++offset) {
      const std::string line = offset == 0 ? message : std::string(offset, '1') + ": " + message;
      ASSERT_FALSE(signatures.matching(line).empty()) << line;
      EXPECT_TRUE(filter.may_match(line)) << line;
    }
  }
  // It would pass every line if some pattern had no word of six bytes.
  EXPECT_FALSE(filter.may_match("[rank3]: epoch 4 step 1200 loss 0.1234 lr 3e-4"));
}

TEST(Signatures, NameOnlyScenariosThatShipAndSayHowToConfirmEachCause) {
  const Signatures signatures;
  for (const Signature& signature : signatures.rows()) {
    std::vector<std::optional<std::string>> scenarios{signature.scenario};
    for (const Cause cause : signature.causes) {
      EXPECT_NE(signatures.notes_on(cause).confirm, "") << name_of(cause);
      scenarios.push_back(signatures.notes_on(cause).scenario);
    }
    for (const auto& name : scenarios) {
      if (name) {
        EXPECT_EQ(find_scenarios(*name, test::source_dir() / "scenarios").size(), 1U);
      }
    }
  }
}

}  // namespace
}  // namespace stressrig
