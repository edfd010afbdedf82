#pragma once

#include <sys/stat.h>

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/files.h"
#include "harness/model/file_operation.h"

namespace stressrig {

/// Turns what happens to a folder into FolderChanges, and copies the written bytes to a data file.
///
/// It compares the folder with its last look, so it also finds the changes that no hook has seen.
/// Nothing else may change the folder during a look.
///
/// Comparing a large folder around each call would take time in the square of its files. So there,
/// a look compares only the call's own paths and the files that were opened last, which the job may
/// have mapped. The rest is compared now and then, and after each step that saved something.
class FolderRecorder {
 public:
  FolderRecorder(fs::path folder, const fs::path& data_file);

  /// The first look finds the whole folder. Later ones skip the entries at the top that no call has
  /// touched, because a data set may have a million files.
  std::vector<FolderChange> look();
  /// Finds what has changed since the previous operation.
  std::vector<FolderChange> look_before(const FileOperation& operation);
  /// Call this right after the operation has run. `is_durable` says that the file has O_SYNC.
  std::vector<FolderChange> look_after(const FileOperation& operation, bool is_durable);

 private:
  using Listing = std::map<std::string, struct stat>;
  /// Each path stands for all below it too. "" is the whole folder.
  using Scope = std::set<std::string>;
  struct Inode {
    int64_t number = 0;
    int64_t size = 0;
    std::chrono::nanoseconds modified{};
  };

  bool is_followed(const std::string& path) const;
  /// The entry, if its name still has the inode that it had at the last look.
  std::optional<struct stat> find_known(const std::string& path) const;
  void list(const std::string& path, Listing& into);
  std::set<std::string> known_names(const Scope& scope) const;
  Scope scope_around(const FileOperation& operation);
  void find_changes(const Scope& scope);
  std::optional<std::string> name_of(const struct stat& info, const Scope& scope) const;
  void place(const std::string& path, const struct stat& info, const Scope& scope);
  void make(const std::string& path, const struct stat& info);
  /// Copies the range, and takes over the file's size.
  void copy(const std::string& path, const struct stat& info, int64_t from, int64_t to);
  int64_t number_of(const std::string& path) const;
  void add(FolderChange change);

  fs::path folder_;
  Fd data_;
  int64_t stored_ = 0;
  bool has_looked_ = false;
  std::set<std::string> touched_;
  std::deque<std::string> last_opened_;
  /// What the last look at the whole folder found, and what has happened since.
  struct {
    size_t entries = 0;
    size_t later_looks = 0;
    std::optional<int64_t> saving_step;
  } whole_look_;
  std::map<std::string, ino_t> names_;
  std::map<ino_t, Inode> inodes_;
  int64_t numbers_ = 0;
  std::vector<FolderChange> found_;
};

}  // namespace stressrig
