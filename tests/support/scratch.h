#pragma once

#include <string>

#include "core/files.h"

namespace stressrig::test {

fs::path source_dir();
fs::path build_dir();

/// A folder for one test.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  /// Makes the file, and the folders above it.
  fs::path write(const fs::path& name, const std::string& content) const;

 private:
  fs::path path_;
};

/// Throws if it cannot be read.
std::string read_file(const fs::path& path);

}  // namespace stressrig::test
