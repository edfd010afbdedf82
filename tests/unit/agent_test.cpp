#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/error.h"
#include "core/host/own_cgroup.h"
#include "core/host/owned_folder.h"
#include "core/host/systemd_scope.h"
#include "core/spawn.h"
#include "core/text.h"
#include "harness/cluster/protocol/frames.h"
#include "harness/observe/log_reader.h"
#include "harness/observe/outer_cgroups.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Frames, AreShortAndControlGoesFirst) {
  const std::string big(5000, 'x');
  FrameWriter writer(3);
  writer.queue(Lane::bulk, big);
  writer.queue(Lane::control, "stop");
  const Pipe pipe;
  ASSERT_TRUE(writer.flush(pipe.writer.get()));
  std::string wire = "Welcome to the cluster\nSR1 4 C. from another node\n";
  read_some(pipe.reader.get(), wire);
  for (const std::string& line : split(wire, '\n')) EXPECT_LT(line.size(), kMaxFrameSize);

  FrameReader reader;
  FrameReader::Texts messages;
  for (const char& byte : wire) {
    for (const auto& message : reader.feed({&byte, 1})) messages.push_back(message);
  }
  EXPECT_THAT(messages, ElementsAre(Pair(4, "from another node"), Pair(3, "stop"), Pair(3, big)));
}

TEST(Frames, OfAnotherVersionAreRefused) {
  EXPECT_THROW(FrameReader().feed("SR2 0 C. x\n"), Error);
}

std::vector<std::string> texts_of(const std::vector<Event>& events) {
  std::vector<std::string> texts;
  for (const Event& event : events) {
    const auto* line = std::get_if<LogLine>(&event);
    texts.push_back(line != nullptr ? line->text
                                    : fmt::format("{} dropped", std::get<Dropped>(event).count));
  }
  return texts;
}

TEST(Logs, SplitAtCarriageReturnsAndKeepAnUnfinishedLine) {
  LogReader reader;
  EXPECT_THAT(texts_of(reader.feed("10%\r20%\r\nlast", false)), ElementsAre("10%", "20%"));
  EXPECT_THAT(texts_of(reader.flush()), ElementsAre("last"));
}

TEST(Logs, PastTheirBudgetKeepTheEndAndCountTheGap) {
  LogReader reader(Bytes{1});
  std::string lines;
  for (int i = 0; i < 1000; ++i) lines += fmt::format("{}\n", i);
  EXPECT_THAT(texts_of(reader.feed(lines, false)), ElementsAre("0"));
  const std::vector<std::string> end = texts_of(reader.flush());
  EXPECT_EQ(end.front(), "799 dropped");
  EXPECT_EQ(end.back(), "999");
}

TEST(OuterCgroups, AKillCountsOnlyForAMemberThatDiesWithIt) {
  const test::Scratch mount;
  const auto count = [&](int kills) {
    mount.write("memory.events.local", fmt::format("oom 9\noom_kill {}\n", kills));
  };
  count(3);
  OuterCgroups cgroups(
      fmt::format("30 1 0:26 / {} rw - cgroup2 cgroup2 rw\n", mount.path().string()), "0::/\n");
  const auto dies = [&](pid_t pid) {
    std::list<JobProcess> members(1);
    members.front().pid = pid;
    members.front().end = ExitStatus{.signal = Signal{SIGKILL}};
    cgroups.locate(members.front());
    cgroups.poll(members);
    return cgroups.take_kill(members.front()).has_value();
  };
  EXPECT_FALSE(dies(10)) << "the kills before it were somebody else's";
  count(4);
  EXPECT_TRUE(dies(11));
  EXPECT_FALSE(dies(12)) << "one kill has one victim";
}

TEST(Cgroups, AreFoundOnEveryKindOfHost) {
  const std::string v2 = "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n";
  const std::string docker =
      "31 1 0:27 /docker/a /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n";
  EXPECT_EQ(locate_cgroup("0::/user.slice/a:b.scope\n", v2).value().folder,
            "/sys/fs/cgroup/user.slice/a:b.scope");
  EXPECT_EQ(locate_cgroup("4:memory:/docker/a\n0::/\n", v2 + docker).value().folder,
            "/sys/fs/cgroup/memory");
  EXPECT_FALSE(locate_cgroup("4:memory:/elsewhere\n", docker));
}

TEST(SystemdScope, IsOnlyForALoginAndShedsNoLimit) {
  const test::Scratch mount;
  const auto slice_from = [&](const std::string& cgroup) {
    return slice_for_scope({true, mount.path(), mount.path() / cgroup});
  };
  const std::string slice = "user.slice/user-7.slice";
  mount.write(slice + "/memory.max", "1000\n");
  mount.write(slice + "/session-1.scope/cpu.max", "max 100000\n");
  mount.write(slice + "/session-2.scope/memory.max", "1000\n");
  EXPECT_EQ(slice_from(slice + "/session-1.scope"), mount.path() / slice);
  EXPECT_THROW(slice_from(slice + "/session-2.scope/below"), Error);
  EXPECT_EQ(slice_from("system.slice/slurmstepd.scope/job_5/step_0"), std::nullopt);
  EXPECT_EQ(slice_from("user.slice"), std::nullopt);
}

TEST(OwnedFolders, OnlyThoseOfDeadProcessesAreStale) {
  const test::Scratch parent;
  const OwnedFolder in_use(parent.path());
  const fs::path users = parent.write("stressrig-notes/a", "").parent_path();
  try_in_child([&] {
    const OwnedFolder abandoned(parent.path());
    _exit(0);
  });
  ASSERT_EQ(list_folder(parent.path()).size(), 3U);
  OwnedFolder::remove_stale(parent.path());
  EXPECT_THAT(list_folder(parent.path()), testing::UnorderedElementsAre(in_use.path(), users));
}

TEST(OwnedFolders, GoWholeWhileAnotherNodeRemovesThemToo) {
  const test::Scratch parent;
  const fs::path shared = parent.path() / "work";
  for (int round = 0; round < 20; ++round) {
    for (int file = 0; file < 200; ++file) parent.write(fmt::format("work/data/{}", file), "");
    const std::jthread other_node([&] { OwnedFolder::remove_tree(shared); });
    OwnedFolder::remove_tree(shared);
    ASSERT_FALSE(fs::exists(shared)) << round;
  }
}

}  // namespace
}  // namespace stressrig
