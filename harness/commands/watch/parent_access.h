#pragma once

#include "harness/commands/watch/feed.h"
#include "harness/observe/process_access.h"

namespace stressrig {

/// Lets the recorder inspect the job on hosts where only an ancestor may. The job's parent does the
/// reads, or opens the file and passes the descriptor. The job is not affected.
class ParentAccess : public ProcessAccess {
 public:
  /// The descriptor that the parent polls.
  int parent_end() const { return sockets_.reader.get(); }
  int recorder_end() const { return sockets_.writer.get(); }

  /// Called in the parent. Answers the pending requests.
  void serve() const;

  // Called in the recorder.
  Fd open_memory(pid_t pid) const override;
  std::string read_syscall(pid_t pid, pid_t thread) const override;

 private:
  Feed sockets_;
};

}  // namespace stressrig
