#pragma once

#include "core/glob.h"
#include "injectors/fault.h"

namespace stressrig {

/// Throws if the glob is too long.
void set_pattern(probe::PathPattern& pattern, const std::string& glob, const fs::path& work_dir);

/// The `path` parameter of the faults on reads.
Param data_path();

/// Completes the FaultKind of a file fault. Appends `probability` and `count` to its parameters.
FaultKind file_fault_kind(FaultKind own);

/// Arms a file rule in the probe and reports its hits. A fault with no `path` parameter acts on
/// /dev/shm.
class FileFault : public Fault {
 public:
  /// `verb` goes before a path in the evidence: "EIO on open of".
  FileFault(const Injection& injection, probe::FileRule::Action action, int error,
            std::string verb);
  ~FileFault() override;

  Effect poll() override;

 private:
  probe::Page* page_;
  uint32_t index_;
  std::string verb_;
};

}  // namespace stressrig
