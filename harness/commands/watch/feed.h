#pragma once

// What the recorder is told. A sender never waits for it: what does not fit is lost, and counted.

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "core/fd.h"

namespace stressrig {

struct FeedItem {
  enum class Kind : uint8_t {
    /// `bytes` of the stream `number`.
    output,
    /// `value` bytes of output did not fit.
    lost,
    /// The process `number` was reaped, with the wait status `value`.
    ended,
    /// The parent has got SIGTERM.
    terminated,
    /// The job is over. `value` is 1 if the user needs no word on why.
    done,
  };

  Kind kind = Kind::output;
  int32_t number = 0;
  int64_t value = 0;
  std::string bytes;
};

/// A pair of sockets that keep items whole.
struct Feed {
  static constexpr size_t kMaxBytes = 32768;

  Feed();

  Fd reader;
  Fd writer;
};

class FeedWriter {
 public:
  explicit FeedWriter(int fd) : fd_(fd) {}

  /// Behind a slow reader the oldest output is dropped, because the error that matters comes last.
  void send(FeedItem item);
  void flush();
  /// Goes on flushing for a moment, if need be.
  void drain();
  /// To wait on for room; -1 if nothing is left to send.
  int waiting_fd() const { return backlog_.empty() ? -1 : fd_; }

 private:
  bool try_send(const FeedItem& item);

  int fd_;
  std::deque<FeedItem> backlog_;
  size_t backlog_bytes_ = 0;
  int64_t lost_ = 0;
};

/// Nothing if none is waiting. Closes `reader` once all writers have gone.
std::optional<FeedItem> receive(Fd& reader);

}  // namespace stressrig
