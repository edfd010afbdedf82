#pragma once

#include <poll.h>

#include <vector>

#include "core/fd.h"
#include "harness/cluster/protocol/frames.h"
#include "harness/cluster/protocol/messages.h"

namespace stressrig {

/// A message and the index of the node that sent it.
struct ReceivedMessage {
  int node = 0;
  Message message;
};

/// One end of a stream between the controller and agents. Only `drain` ever blocks.
class Link {
 public:
  Link(Fd input, Fd output, int node = 0);

  void send(const Message& message) { send_to_all({this}, message); }
  static void send_to_all(const std::vector<Link*>& links, const Message& message);
  /// Writes as much as possible without blocking.
  void flush();

  /// Flushes, and returns the messages that have arrived.
  std::vector<ReceivedMessage> exchange();

  /// Waits until everything is written, the other end has closed, or `timeout` expires.
  void drain(Duration timeout);

  /// Adds the descriptors to poll before the next `exchange`.
  void add_waits(std::vector<pollfd>& waits) const;

  /// Nothing more will be sent.
  void close_output() { output_.close(); }
  /// Nothing more will be sent or read.
  void hang_up() {
    output_.close();
    input_.close();
  }

  bool closed() const { return !input_; }
  bool silent() const { return monotonic_now() - heard_at_ > kSilenceTimeout; }
  size_t backlog_bytes() const { return writer_.backlog_bytes(); }

 private:
  Fd input_;
  Fd output_;
  FrameReader reader_;
  FrameWriter writer_;
  Duration heard_at_ = monotonic_now();
};

}  // namespace stressrig
