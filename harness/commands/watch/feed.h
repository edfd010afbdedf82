#pragma once

// Messages to the recorder. A sender never blocks on the recorder: output that does not fit is
// dropped and counted.

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "core/fd.h"

namespace stressrig {

struct FeedItem {
  enum class Kind : uint8_t {
    /// `bytes` were written to the stream `number`.
    output,
    /// `value` bytes of output were dropped.
    lost,
    /// The process `number` was reaped, with the wait status `value`.
    ended,
    /// The job's parent has received SIGTERM.
    terminated,
    /// The job is over. `value` is 1 if the user needs no explanation.
    done,
  };

  Kind kind = Kind::output;
  int32_t number = 0;
  int64_t value = 0;
  std::string bytes;
};

/// A socket pair that preserves message boundaries.
struct Feed {
  static constexpr size_t kMaxBytes = 32768;

  Feed();

  Fd reader;
  Fd writer;
};

class FeedWriter {
 public:
  explicit FeedWriter(int fd) : fd_(fd) {}

  /// If the reader is slow, the oldest output is dropped, because the error that matters comes
  /// last.
  void send(FeedItem item);
  void flush();
  /// Flushes until the backlog is empty or a short timeout expires.
  void drain();
  /// The descriptor to poll for writing, or -1 if nothing is left to send.
  int waiting_fd() const { return backlog_.empty() ? -1 : fd_; }

 private:
  bool try_send(const FeedItem& item);

  int fd_;
  std::deque<FeedItem> backlog_;
  size_t backlog_bytes_ = 0;
  int64_t lost_ = 0;
};

/// Returns nullopt if no item is waiting. Closes `reader` once all writers have closed.
std::optional<FeedItem> receive(Fd& reader);

}  // namespace stressrig
