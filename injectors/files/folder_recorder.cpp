#include "injectors/files/folder_recorder.h"

#include <fcntl.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "injectors/files/folder_state.h"

namespace stressrig {
namespace {

/// A folder with at most so many followed entries is compared whole in each look.
constexpr size_t kMaxSmallFolder = 256;
/// A larger one is compared whole as often as costs this many entries for each look, on average.
constexpr size_t kEntriesPerLook = 16;
constexpr size_t kMaxLastOpened = 8;

bool is_recorded(mode_t mode) {
  return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode);
}

std::string top_of(const std::string& path) {
  return path.substr(0, path.find('/'));
}

std::chrono::nanoseconds time_of(const struct stat& info) {
  return std::chrono::seconds(info.st_mtim.tv_sec) + std::chrono::nanoseconds(info.st_mtim.tv_nsec);
}

}  // namespace

FolderRecorder::FolderRecorder(fs::path folder, const fs::path& data_file)
    : folder_(std::move(folder)), data_(open_file(data_file, O_WRONLY | O_CREAT | O_TRUNC)) {}

bool FolderRecorder::is_followed(const std::string& path) const {
  return !has_looked_ || path.find('/') == std::string::npos || touched_.contains(top_of(path));
}

std::optional<struct stat> FolderRecorder::find_known(const std::string& path) const {
  const auto name = names_.find(path);
  struct stat info{};
  const bool is_known = name != names_.end() && lstat((folder_ / path).c_str(), &info) == 0 &&
                        info.st_ino == name->second;
  return is_known ? std::optional(info) : std::nullopt;
}

void FolderRecorder::list(const std::string& path, Listing& into) {
  if (!path.empty()) {
    struct stat info{};
    if (lstat((folder_ / path).c_str(), &info) != 0 || !is_recorded(info.st_mode)) return;
    into[path] = info;
    if (has_looked_ && !names_.contains(path)) touched_.insert(top_of(path));
    if (!S_ISDIR(info.st_mode) || !is_followed(path + "/")) return;
  }
  for (const fs::path& entry : list_folder(folder_ / path)) {
    list(fs::path(path) / entry.filename(), into);
  }
}

std::set<std::string> FolderRecorder::known_names(const Scope& scope) const {
  std::set<std::string> known;
  for (const std::string& path : scope) {
    if (names_.contains(path)) known.insert(path);
    const std::string below = path.empty() ? "" : path + '/';
    auto name = names_.lower_bound(below);
    while (name != names_.end() && name->first.starts_with(below)) {
      if (is_followed(name->first)) {
        known.insert((name++)->first);
      } else {
        // '0' is the character after '/'.
        name = names_.lower_bound(top_of(name->first) + '0');
      }
    }
  }
  return known;
}

FolderRecorder::Scope FolderRecorder::scope_around(const FileOperation& operation) {
  touched_.insert({top_of(operation.path), top_of(operation.from)});
  if (whole_look_.entries <= kMaxSmallFolder ||
      ++whole_look_.later_looks * kEntriesPerLook >= whole_look_.entries ||
      whole_look_.saving_step.value_or(operation.step) != operation.step ||
      operation.call == FileCall::sync) {
    return {""};
  }
  Scope scope;
  const auto include = [&](const fs::path& path, bool with_content) {
    if (path.empty() || path.is_absolute()) return;
    // A folder on the way may be new too.
    fs::path start;
    std::optional<struct stat> known;
    for (const fs::path& name : path) {
      known = find_known(start /= name);
      if (!known || !S_ISDIR(known->st_mode)) break;
    }
    if (with_content || !known || !S_ISDIR(known->st_mode)) scope.insert(start);
  };
  include(operation.from, true);
  include(operation.path, false);
  for (const std::string& path : last_opened_) include(path, false);
  return scope;
}

void FolderRecorder::add(FolderChange change) {
  change.time = wall_clock_now();
  found_.push_back(std::move(change));
}

int64_t FolderRecorder::number_of(const std::string& path) const {
  const auto name = names_.find(path);
  return name != names_.end() ? inodes_.at(name->second).number : 0;
}

void FolderRecorder::copy(const std::string& path, const struct stat& info, int64_t from,
                          int64_t to) {
  Inode& inode = inodes_.at(info.st_ino);
  to = std::min<int64_t>(to, info.st_size);
  if (const Fd file(open((folder_ / path).c_str(), O_RDONLY | O_CLOEXEC)); file && from < to) {
    const int64_t copied = copy_range(file.get(), from, data_.get(), stored_, to - from);
    add({.path = path, .file = inode.number, .offset = from, .size = copied, .stored_at = stored_});
    stored_ += copied;
    inode.size = std::max(inode.size, from + copied);
  }
  if (std::exchange(inode.size, info.st_size) != info.st_size) {
    add({.kind = FolderChangeKind::resize,
         .path = path,
         .file = inode.number,
         .size = info.st_size});
  }
  inode.modified = time_of(info);
}

void FolderRecorder::make(const std::string& path, const struct stat& info) {
  inodes_[info.st_ino] = {.number = ++numbers_};
  std::error_code no_link;
  add({.kind = S_ISDIR(info.st_mode)   ? FolderChangeKind::make_folder
               : S_ISLNK(info.st_mode) ? FolderChangeKind::make_symlink
                                       : FolderChangeKind::make_file,
       .path = path,
       .other = fs::read_symlink(folder_ / path, no_link),
       .file = numbers_,
       .mode = static_cast<int>(info.st_mode & ALLPERMS)});
}

std::optional<std::string> FolderRecorder::name_of(const struct stat& info,
                                                   const Scope& scope) const {
  if (!inodes_.contains(info.st_ino)) return std::nullopt;
  for (const std::string& name : known_names(scope)) {
    if (names_.at(name) == info.st_ino) return name;
  }
  if (S_ISDIR(info.st_mode) || info.st_nlink == 1) return std::nullopt;
  const auto link =
      std::ranges::find(names_, info.st_ino, [](const auto& name) { return name.second; });
  return link != names_.end() ? std::optional(link->first) : std::nullopt;
}

void FolderRecorder::place(const std::string& path, const struct stat& info, const Scope& scope) {
  const std::optional<std::string> old = name_of(info, scope);
  if (!old) {
    make(path, info);
  } else if (find_known(*old)) {
    add({.kind = FolderChangeKind::link, .path = path, .file = number_of(*old)});
  } else {
    add({.kind = FolderChangeKind::rename,
         .path = path,
         .other = *old,
         .file = number_of(fs::path(path).parent_path())});
    move_names(names_, *old, path);
  }
  names_[path] = info.st_ino;
}

void FolderRecorder::find_changes(const Scope& scope) {
  Listing now;
  for (const std::string& path : scope) list(path, now);
  for (const auto& [path, info] : now) {
    const auto known = names_.find(path);
    if (known == names_.end() || known->second != info.st_ino) place(path, info, scope);
    Inode& inode = inodes_.at(info.st_ino);
    // A time that has gone back was set by the job, as `cp -p` does.
    const bool is_newer = std::exchange(inode.modified, time_of(info)) < time_of(info);
    if (S_ISREG(info.st_mode) && (is_newer || inode.size != info.st_size)) {
      copy(path, info, 0, info.st_size);
    }
  }
  const std::set<std::string> known = known_names(scope);
  for (const std::string& path : std::views::reverse(known)) {
    if (now.contains(path)) continue;
    add({.kind = FolderChangeKind::remove, .path = path});
    erase_names(names_, path);
  }
  if (scope.contains("")) whole_look_ = {.entries = has_looked_ ? now.size() : 0};
  has_looked_ = true;
}

std::vector<FolderChange> FolderRecorder::look() {
  find_changes({""});
  return std::exchange(found_, {});
}

std::vector<FolderChange> FolderRecorder::look_before(const FileOperation& operation) {
  find_changes(scope_around(operation));
  return std::exchange(found_, {});
}

std::vector<FolderChange> FolderRecorder::look_after(const FileOperation& operation,
                                                     bool is_durable) {
  const std::string& path = operation.path;
  touched_.insert(top_of(path));
  const std::optional<struct stat> known = find_known(path);
  const bool is_known = known && S_ISREG(known->st_mode);
  if (is_known && operation.call == FileCall::write) {
    const int64_t size = inodes_.at(known->st_ino).size;
    const int64_t end =
        known->st_size > size ? known->st_size : operation.offset + operation.written;
    copy(path, *known, operation.appends ? size : std::min(operation.offset, size), end);
  } else if (is_known && operation.call == FileCall::truncate) {
    copy(path, *known, 0, 0);
  } else {
    find_changes(scope_around(operation));
    if (!operation.appends && !operation.is_outside()) whole_look_.saving_step = operation.step;
  }
  if (operation.call == FileCall::open) last_opened_.push_back(path);
  if (last_opened_.size() > kMaxLastOpened) last_opened_.pop_front();
  if (operation.call == FileCall::sync) {
    add({.kind = FolderChangeKind::sync_all});
  } else if (operation.call == FileCall::fsync || (is_durable && is_known)) {
    add({.kind = FolderChangeKind::sync, .path = path, .file = number_of(path)});
  }
  return std::exchange(found_, {});
}

}  // namespace stressrig
