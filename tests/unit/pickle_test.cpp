#include "harness/diagnose/dumps/pickle.h"

#include <gmock/gmock.h>

#include "core/error.h"

namespace stressrig::test {
namespace {

using namespace std::string_literals;

std::string pickle_error(const std::string& bytes) {
  try {
    read_pickle(bytes);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

/// {"a": shared, "b": shared}, where shared is a list that is stored before it is filled.
std::string plain_pickle() {
  return "\x80\x02}(\x8c\x01"
         "a]q\x05(NK\xff"
         "J\xfe\xff\xff\xff\x8a\x05\0\0\0\0\xff"
         "G\x3f\xf8\0\0\0\0\0\0\x88\x89\x86"
         "eX\x01\0\0\0bh\x05u."s;
}

TEST(Pickle, ReadsPlainData) {
  const auto shared = nlohmann::json::parse("[null, 255, -2, -4294967296, 1.5, [true, false]]");
  const nlohmann::json read = read_pickle(plain_pickle());
  EXPECT_EQ(read.at("a"), shared);
  EXPECT_EQ(read.at("b"), shared);
}

TEST(Pickle, RefusesEveryTruncation) {
  const std::string whole = plain_pickle();
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(pickle_error(whole.substr(0, size)), "the pickle is cut short");
  }
}

TEST(Pickle, RefusesToImportOrCall) {
  for (const char opcode : {'c', '\x93', 'R', 'b', 'i', 'o', '\x81', 'Q', '\x82'}) {
    EXPECT_THAT(pickle_error("\x80\x02"s + opcode + "os\nsystem\n."),
                testing::HasSubstr("more than plain data"));
  }
}

TEST(Pickle, RefusesAListThatHoldsItselfAndOneThatExplodes) {
  EXPECT_THAT(pickle_error("\x80\x02]q\x01h\x01"
                           "a."),
              testing::HasSubstr("nested more than 32 deep"));
  // A string of 1 MiB, which each level holds twice.
  std::string bomb = "\x80\x02X\0\0\x10\0"s + std::string(size_t{1} << 20, 'x');
  for (int level = 0; level < 30; ++level) bomb += "q\x01h\x01\x86";
  EXPECT_THAT(pickle_error(bomb + "."), testing::HasSubstr("256 MiB of text"));
}

}  // namespace
}  // namespace stressrig::test
