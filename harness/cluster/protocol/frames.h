#pragma once

// The controller and the agents exchange short lines of text, which any launcher passes on intact.
// srun splits lines at 1,024 bytes. A frame is
//
//   SR1 <node> <lane><more> <payload>
//
// `node` is the sender's index, since under srun all agents share one stream. The controller's
// frames are addressed to all agents. `lane` is C (control) or B (bulk). `more` is + if the message
// continues in that lane's next frame, or . if it ends here. Each lane keeps its order, and control
// frames overtake bulk frames.

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stressrig {

enum class Lane : uint8_t { control, bulk };

inline constexpr size_t kMaxFrameSize = 900;

/// Queues messages, and writes them as fast as a non-blocking descriptor takes them.
class FrameWriter {
 public:
  explicit FrameWriter(int node) : node_(node) {}

  /// `message` must not contain a line break.
  void queue(Lane lane, std::string_view message);

  /// Returns false if the reader has closed the stream.
  bool flush(int fd);

  size_t backlog_bytes() const { return backlog_bytes_; }

 private:
  int node_;
  std::array<std::deque<std::string>, 2> lanes_;
  std::string in_flight_;
  size_t backlog_bytes_ = 0;
};

/// Reassembles messages from frames. Lines that are not frames, such as a login banner, are
/// skipped. Throws on a frame of another version, and on a line or message that exceeds the size
/// limit.
class FrameReader {
 public:
  /// Pairs of a sender's index and a message.
  using Texts = std::vector<std::pair<int, std::string>>;

  Texts feed(std::string_view bytes);

 private:
  void take_line(std::string_view line, Texts& messages);

  std::string line_;
  /// Incomplete messages, keyed by sender and lane.
  std::map<std::pair<int, size_t>, std::string> partial_;
};

}  // namespace stressrig
