#include "core/host/owned_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/units.h"

namespace stressrig {
namespace {

constexpr size_t kRandomLength = 10;
constexpr Duration kSharedRemovalTimeout = std::chrono::seconds(10);

/// Includes a hash of the host name, because locks on a shared file system may be local to a host.
std::string name_prefix() {
  // Computed once, so that a simulated node keeps using the real machine's host name.
  static const std::string prefix =
      fmt::format("stressrig-{:06x}-", stable_hash(host_name()) & 0xffffff);
  return prefix;
}

Fd open_folder(const fs::path& path) {
  return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

}  // namespace

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

OwnedFolder::OwnedFolder(const fs::path& parent, Remover remover) : remover_(remover) {
  // Until it is locked the folder looks stale, and another run may remove it.
  for (int attempt = 0; attempt < 100; ++attempt) {
    path_ = parent / (name_prefix() + random_name(kRandomLength));
    if (mkdir(path_.c_str(), 0700) != 0) throw_errno("cannot make a folder in {}", parent.string());
    lock_ = open_folder(path_);
    // If the file system has no locks, remove_stale cannot lock the folder either, and skips it.
    const bool taken =
        !lock_ || (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK);
    if (!taken && fs::exists(path_)) return;
  }
  throw Error("cannot make a folder in {}: another process keeps removing the new folders",
              parent.string());
}

void OwnedFolder::remove_stale(const fs::path& parent, Remover remover) {
  const std::string prefix = name_prefix();
  for (const fs::path& path : list_folder(parent)) {
    const std::string name = path.filename();
    if (!name.starts_with(prefix) || name.size() != prefix.size() + kRandomLength) continue;
    const Fd folder = open_folder(path);
    struct stat info{};
    if (folder && fstat(folder.get(), &info) == 0 && info.st_uid == geteuid() &&
        flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
      remover(path);
    }
  }
}

void OwnedFolder::remove_tree(const fs::path& path) {
  // Nodes that share a folder remove it concurrently. remove_all fails at the first file that
  // another node has already removed, so retry.
  const Duration deadline = monotonic_now() + kSharedRemovalTimeout;
  std::error_code error;
  do {
    fs::remove_all(path, error);
  } while (error == std::errc::no_such_file_or_directory && monotonic_now() < deadline);
}

}  // namespace stressrig
