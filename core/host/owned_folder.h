#pragma once

#include "core/files.h"

namespace stressrig {

/// A private folder, or a cgroup, that lasts as long as this object. It is locked meanwhile, so
/// that one left by a killed process can be told from one in use, also across pid namespaces.
class OwnedFolder {
 public:
  using Remover = void (*)(const fs::path&);

  /// Makes it in `parent`, under a name that no other has.
  explicit OwnedFolder(const fs::path& parent, Remover remover = remove_tree);
  OwnedFolder(const OwnedFolder&) = delete;
  OwnedFolder& operator=(const OwnedFolder&) = delete;
  ~OwnedFolder() { remover_(path_); }

  const fs::path& path() const { return path_; }
  /// A child that keeps this descriptor keeps the folder from looking stale.
  int lock() const { return lock_.get(); }

  /// Removes those in `parent` that this user made on this host and that nobody holds.
  static void remove_stale(const fs::path& parent, Remover remover = remove_tree);

  static void remove_tree(const fs::path& path);

 private:
  fs::path path_;
  Fd lock_;
  Remover remover_;
};

std::string host_name();

}  // namespace stressrig
