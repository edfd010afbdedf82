// `explain` on flight-recorder dumps.

#include "tests/support/dumps.h"

#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;

class Dumps : public Rig {
 protected:
  /// Ranks 0 and 2 wait for ranks 1 and 3.
  fs::path write_dumps(const std::string& folder, const std::string& name = "trace_{}") {
    const std::vector<DumpWriter::Group> groups{{"default_pg", {0, 1, 2, 3}}};
    for (int rank = 0; rank < 4; ++rank) {
      DumpWriter writer(groups, rank);
      writer.collective(0);
      if (rank % 2 == 0) writer.stuck().collective(0);
      scratch.write(fs::path(folder) / fmt::format(fmt::runtime(name), rank), writer.json());
    }
    return scratch.path() / folder;
  }

  /// "hang [1,3]", for each cause.
  Words causes_in(const fs::path& path) {
    const Reply reply = stressrig({"explain", "--json", path});
    EXPECT_TRUE(exited(reply, 0));
    Words causes;
    for (const Document answer = reply.json(); const Document& cause : answer["causes"]) {
      causes.push_back(cause["cause"].get<std::string>() + " " + cause["ranks"].dump());
      EXPECT_EQ(cause["rank"], cause["ranks"].empty() ? Document() : cause["ranks"][0]);
    }
    return causes;
  }
};

TEST_F(Dumps, NameAllCulpritsAndPrintTheChain) {
  const fs::path folder = write_dumps("job", "job42_rank_{}.json");
  EXPECT_EQ(causes_in(folder), Words{"hang [1,3]"});
  const std::string text = stressrig({"explain", folder}).output;
  EXPECT_THAT(text, testing::StartsWith("Likely: hang on ranks 1, 3\n"));
  EXPECT_THAT(text, HasSubstr("ranks 0, 2 wait for ranks 1, 3 (all_reduce in default_pg)"));
}

TEST_F(Dumps, AMissingEmptyOrTruncatedOneIsEvidence) {
  const fs::path folder = write_dumps("job");
  scratch.write("job/trace_3", read_file(folder / "trace_0"));
  fs::remove(folder / "trace_1");
  EXPECT_EQ(causes_in(folder), Words{"hang [1]"});
  for (const std::string& content :
       Words{"", "\x80\x02}(", read_file(folder / "trace_0").substr(0, 99)}) {
    scratch.write("job/trace_1", content);
    EXPECT_EQ(causes_in(folder), Words{"hang [1]"});
    EXPECT_THAT(stressrig({"explain", folder}).errors, HasSubstr("trace_1 cannot be used"));
  }
}

TEST_F(Dumps, OneOfManyBlamesNobody) {
  EXPECT_EQ(causes_in(write_dumps("job") / "trace_0"), Words{"undetermined []"});
}

TEST_F(Dumps, ComeAfterProofInALogAndBeforeItsHints) {
  const fs::path folder = write_dumps("job");
  scratch.write("job/job.log",
                "[rank0]: RuntimeError: Connection closed by peer [10.0.0.2]:4711\n");
  EXPECT_EQ(causes_in(folder).at(0), "hang [1,3]");
  scratch.write("job/job.log", "[rank3]: torch.OutOfMemoryError: CUDA out of memory.\n");
  EXPECT_EQ(causes_in(folder), (Words{"device_oom [3]", "hang [1,3]"}));
}

TEST_F(Dumps, OfTwoJobsOrWithNoRankOrDamagedAreRefused) {
  write_dumps("jobs/a");
  const fs::path dump = write_dumps("jobs/b") / "trace_0";
  const std::map<fs::path, std::string> errors{
      {scratch.path() / "jobs", "are both dumps of rank 0"},
      {scratch.write("trace", read_file(dump)), "end its name with the rank"},
      {scratch.write("cut_0", std::string("\x80\x02}(X\x07\0\0\0ver", 12)),
       "the pickle is cut short"}};
  for (const auto& [path, error] : errors) {
    const Reply reply = stressrig({"explain", path});
    EXPECT_TRUE(exited(reply, 2));
    EXPECT_THAT(reply.errors, HasSubstr(error));
  }
}

TEST_F(Dumps, DoNotKeepLogsFromBeingRead) {
  write_dumps("jobs/a");
  write_dumps("jobs/b");
  scratch.write("jobs/job.jsonl",
                "{\"version\": 1}\n{\"rank\": 2, \"message\": \"torch.OutOfMemoryError: CUDA out "
                "of memory.\"}\n");
  EXPECT_EQ(causes_in(scratch.path() / "jobs"), Words{"device_oom [2]"});
}

class StackDumps : public Dumps {
 protected:
  void SetUp() override { use_stack("torch", "torch"); }

  void expect_from_pytorch(const std::string& trouble, const std::string& cause) {
    env["GLOO_SOCKET_IFNAME"] = "lo";
    const Captured job =
        capture({.argv = {"env", "torchrun", "--nproc-per-node=4", "--rdzv-backend=c10d",
                          "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1",
                          job_file("dumps_when_stuck.py"), trouble, scratch.path()},
                 .env = env},
                kTimeout);
    ASSERT_FALSE(job.status.failed()) << job.errors;
    for (const char* form : {"pickle", "json"}) {
      EXPECT_EQ(causes_in(scratch.path() / form), Words{cause}) << form;
    }
  }
};

TEST_F(StackDumps, OfAChainNameItsEnd) {
  expect_from_pytorch("chain", "hang [3]");
}

TEST_F(StackDumps, OfCrossedGroupsNameTheRanksThatChanged) {
  expect_from_pytorch("crossed", "collective_mismatch [0,3]");
}

TEST_F(StackDumps, TakenAfterATimeoutStillNameTheAbsentRank) {
  expect_from_pytorch("timed_out", "hang [1]");
}

}  // namespace
}  // namespace stressrig::test
