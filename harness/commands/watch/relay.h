#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "core/units.h"
#include "harness/commands/watch/streams.h"

namespace stressrig {

/// A process that copies the job's output to where it was going, and to the recorder.
///
/// It is apart from the job's parent so that the job survives the death of either: it goes on
/// without the parent, and the parent starts it anew. It also stays for as long as something that
/// the job left running holds a stream.
///
/// It shares the job's process group, and so is a witness: a signal that it gets too was sent to
/// the whole group, as Ctrl-C is, and must not be passed on a second time.
class Relay {
 public:
  /// `signals` are those to witness. The relay keeps `lock` open.
  Relay(std::vector<Stream> streams, std::vector<int> signals, int feed, int lock);

  /// In the job's process, between fork and exec.
  void become_streams() const;
  /// Once the job has its ends of the streams; and again whenever `pid()` is 0.
  void start();
  pid_t pid() const { return pid_; }
  /// Call it when `pid()` has been reaped. True if the reader of a stream has gone.
  bool ended(int wait_status);
  /// True if a terminal has changed its size.
  bool copy_sizes() const;

  /// Whether the relay got this signal at about the same time. Waits a moment for that.
  bool witnessed(int signal);

  /// Asks for all that has been written so far to be passed on.
  void request_drain() const;
  int fd() const { return line_.get(); }
  bool drained();
  /// Call it when `fd()` is ready.
  void listen();

 private:
  std::vector<Stream> streams_;
  std::vector<int> signals_;
  int feed_;
  int lock_;
  pid_t pid_ = 0;
  Fd line_;
  std::map<int, Duration> witnessed_at_;
  bool drained_ = false;
};

}  // namespace stressrig
