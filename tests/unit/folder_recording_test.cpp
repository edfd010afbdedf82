// A recording of a folder must rebuild each of its states, whether or not the calls were hooked.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>

#include "core/rng.h"
#include "injectors/files/folder_recorder.h"
#include "injectors/files/folder_state.h"
#include "injectors/files/saves.h"
#include "tests/support/scratch.h"

namespace stressrig {
namespace {

std::map<std::string, std::string> content_below(const fs::path& folder) {
  std::map<std::string, std::string> content;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    content[entry.path().lexically_relative(folder)] =
        entry.is_symlink()     ? "link to " + fs::read_symlink(entry).string()
        : entry.is_directory() ? "folder"
                               : test::read_file(entry);
  }
  return content;
}

/// Makes one random call, which may fail.
FileOperation change_at_random(const fs::path& folder, Rng& rng) {
  const std::vector<std::string> names{"a", "b", "a/x", "a/y", "b/x", "a.z", "a/x/deep"};
  FileOperation call{
      .call = static_cast<FileCall>(rng.between(0, static_cast<int>(FileCall::rmdir))),
      .path = rng.one_of(names)};
  const fs::path path = folder / call.path;
  std::error_code ignored;
  if (call.call == FileCall::open) {
    const std::ofstream file(path);
  } else if (call.call == FileCall::write) {
    call.offset = rng.between(0, 20);
    call.written = rng.between(1, 9);
    std::fstream(path, std::ios::in | std::ios::out).seekp(call.offset)
        << std::string(static_cast<size_t>(call.written), static_cast<char>(rng.between('a', 'z')));
  } else if (call.call == FileCall::truncate) {
    fs::resize_file(path, static_cast<uintmax_t>(rng.between(0, 30)), ignored);
  } else if (call.call == FileCall::rename) {
    call.from = rng.one_of(names);
    fs::rename(folder / call.from, path, ignored);
  } else if (call.call == FileCall::link) {
    fs::create_hard_link(folder / rng.one_of(names), path, ignored);
  } else if (call.call == FileCall::symlink) {
    fs::create_symlink("nowhere/at/all", path, ignored);
  } else if (call.call == FileCall::mkdir) {
    fs::create_directory(path, ignored);
  } else {
    fs::remove(path, ignored);
  }
  return call;
}

struct Recording {
  explicit Recording(int other_files = 0) {
    make_folder(folder);
    make_folder(copy);
    for (int file = 0; file < other_files; ++file) write(fmt::format("other{}", file), "");
    apply(recorder.look());
    apply(recorder.look());
  }

  void write(const std::string& path, const std::string& text) const {
    std::ofstream(folder / path) << text;
  }
  void apply(const std::vector<FolderChange>& changes) {
    for (const FolderChange& change : changes) state.apply(change);
  }
  int64_t size_of(const std::string& path) const {
    return state.names().contains(path) ? state.size_of(state.names().at(path).file) : -1;
  }
  std::map<std::string, std::string> rebuild() const {
    state.write_to(copy, scratch.path() / "data");
    return content_below(copy);
  }

  test::Scratch scratch;
  fs::path folder = scratch.path() / "work";
  fs::path copy = scratch.path() / "copy";
  FolderRecorder recorder{folder, scratch.path() / "data"};
  FolderState state;
};

constexpr int kLargeFolder = 300;

TEST(FolderRecording, RebuildsEveryState) {
  for (const uint64_t seed : {1U, 2U, 3U, 4U, 5U, 6U}) {
    Recording recording(seed > 3 ? kLargeFolder : 0);
    Rng rng(seed);
    for (int round = 0; round < 300; ++round) {
      const FileOperation call = change_at_random(recording.folder, rng);
      const bool is_hooked = call.call != FileCall::rename || rng.between(0, 1) == 0;
      recording.apply(is_hooked ? recording.recorder.look_after(call, false)
                                : recording.recorder.look());
      if (round % 10 != 9) continue;
      ASSERT_EQ(recording.rebuild(), content_below(recording.folder))
          << "seed " << seed << ", round " << round;
    }
  }
}

TEST(FolderRecording, InALargeFolderFindsUnhookedWritesToAnOpenFileBeforeTheNextCall) {
  Recording recording(kLargeFolder);
  recording.write("mapped", "");
  recording.apply(recording.recorder.look_after({.path = "mapped"}, false));
  recording.write("mapped", "weights");
  recording.apply(recording.recorder.look_before({.path = "done"}));
  EXPECT_EQ(recording.size_of("mapped"), 7);
}

TEST(FolderRecording, InALargeFolderFindsTheContentOfAFolderBeforeItIsRenamed) {
  Recording recording(kLargeFolder);
  make_folder(recording.folder / "new");
  recording.apply(recording.recorder.look_after({.call = FileCall::mkdir, .path = "new"}, false));
  recording.write("new/shard", "weights");
  recording.apply(
      recording.recorder.look_before({.call = FileCall::rename, .path = "last", .from = "new"}));
  EXPECT_EQ(recording.size_of("new/shard"), 7);
}

TEST(FolderRecording, InALargeFolderLeavesOtherUnhookedFilesUntilTheStepHasEnded) {
  Recording recording(kLargeFolder);
  recording.write("hooked", "");
  recording.apply(recording.recorder.look_after({.step = 5, .path = "hooked"}, false));
  recording.write("unhooked", "weights");
  recording.apply(recording.recorder.look_before({.step = 5, .path = "next"}));
  EXPECT_EQ(recording.size_of("unhooked"), -1);
  recording.apply(recording.recorder.look_before({.step = 6, .path = "log"}));
  EXPECT_EQ(recording.size_of("unhooked"), 7);
}

TEST(FolderRecording, AFileThatGrowsUnhookedIsALogAndAMappedOneIsNot) {
  std::vector<FileOperation> operations;
  for (const int64_t step : {0, 4, 8}) {
    for (const auto& [path, growth] : {std::pair("mapped", 0), std::pair("log", 1)}) {
      operations.push_back({.step = step,
                            .call = FileCall::write,
                            .path = path,
                            .written = 100 + (step * growth),
                            .hooked = false});
    }
  }
  EXPECT_EQ(logs_in(operations), std::set<std::string>{"log"});
}

}  // namespace
}  // namespace stressrig
