#pragma once

#include "core/files.h"

namespace stressrig {

/// A private folder, or a cgroup, that lasts as long as this object. The object holds a flock() on
/// it. The lock distinguishes a folder in use from one that a killed process left behind, even
/// across pid namespaces.
class OwnedFolder {
 public:
  using Remover = void (*)(const fs::path&);

  /// Creates the folder in `parent`, with a unique name.
  explicit OwnedFolder(const fs::path& parent, Remover remover = remove_tree);
  OwnedFolder(const OwnedFolder&) = delete;
  OwnedFolder& operator=(const OwnedFolder&) = delete;
  ~OwnedFolder() { remover_(path_); }

  const fs::path& path() const { return path_; }
  /// A child that keeps this descriptor keeps the folder from looking stale.
  int lock() const { return lock_.get(); }

  /// Removes the unlocked folders in `parent` that this user created on this host.
  static void remove_stale(const fs::path& parent, Remover remover = remove_tree);

  static void remove_tree(const fs::path& path);

 private:
  fs::path path_;
  Fd lock_;
  Remover remover_;
};

std::string host_name();

}  // namespace stressrig
