#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "core/units.h"
#include "harness/commands/watch/streams.h"

namespace stressrig {

/// A process that copies the job's output to its original destination and to the recorder.
///
/// The relay is separate from the job's parent, so that the job survives the death of either. The
/// relay keeps running without the parent, and the parent restarts a dead relay. The relay also
/// keeps running while any process that the job left behind holds a stream open.
///
/// The relay is in the job's process group, so it acts as a witness for signals. A signal that the
/// relay also receives was sent to the whole group, as Ctrl-C is, and the parent must not forward
/// it to the job again.
class Relay {
 public:
  /// `signals` are the signals to witness. The relay keeps `lock` open.
  Relay(std::vector<Stream> streams, std::vector<int> signals, int feed, int lock);

  /// Call this in the job's process, between fork and exec.
  void become_streams() const;
  /// Call this once the job has its ends of the streams, and again whenever `pid()` is 0.
  void start();
  pid_t pid() const { return pid_; }
  /// Call this when `pid()` has been reaped. Returns true if the reader of a stream has closed it.
  bool ended(int wait_status);
  /// Returns true if a terminal's size has changed.
  bool copy_sizes() const;

  /// Whether the relay received this signal at about the same time. Waits briefly to find out.
  bool witnessed(int signal);

  /// Asks the relay to deliver all output written so far.
  void request_drain() const;
  int fd() const { return line_.get(); }
  bool drained();
  /// Call this when `fd()` is readable.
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
