#pragma once

#include <fmt/format.h>

#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/commands/audit/audited_job.h"

namespace stressrig {

/// The resumes from the states of one save.
///
/// Two states give the same resume if they have the same names, and the same content in the files
/// that the job reads. A job may also judge a file by its size without reading it, so the others
/// must be alike in whether they are empty, partly written or whole.
class ResumeCache {
 public:
  ResumeCache(const JobRecording& job, const Save& save)
      : before_(std::span(job.operations).first(save.operations.front())),
        after_(std::span(job.operations).first(save.operations.back() + 1)) {}

  Resumption resume(AuditedJob& job, const AuditTrial& trial) {
    const FolderState state = trial.state();
    for (const Known& known : known_) {
      if (known.key == key_of(state, known.read)) {
        Resumption same = known.resumption;
        same.faults = trial.faults;
        return same;
      }
    }
    std::set<std::string> read;
    for (const auto& [path, name] : state.names()) {
      if (name.kind == FolderChangeKind::make_file && is_changed(name.file)) read.insert(path);
    }
    const Resumption resumption = job.run_state(trial, state, read);
    if (!resumption.unknown) known_.push_back({key_of(state, read), read, resumption});
    return resumption;
  }

 private:
  struct Known {
    std::string key;
    std::set<std::string> read;
    Resumption resumption;
  };

  bool is_changed(int64_t file) const {
    return before_.version_of(file) != after_.version_of(file);
  }

  std::string key_of(const FolderState& state, const std::set<std::string>& read) const {
    std::string key;
    for (const auto& [path, name] : state.names()) {
      const uint64_t version = state.version_of(name.file);
      const bool is_partial = state.size_of(name.file) > 0 &&
                              version != before_.version_of(name.file) &&
                              version != after_.version_of(name.file);
      key += fmt::format("{}/ {} {}\n", path, name.file,
                         is_partial && !read.contains(path) ? "partial" : std::to_string(version));
    }
    return key;
  }

  FolderState before_;
  FolderState after_;
  std::vector<Known> known_;
};

}  // namespace stressrig
