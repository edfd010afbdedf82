#pragma once

// Controller and agent talk in lines of text that survive any launcher; srun cuts lines at 1,024
// bytes. A frame is
//
//   SR1 <node> <lane><more> <payload>
//
// where node is the sender's index, since under srun all agents share one stream. The controller's
// frames are for all of them. lane is C (control) or B (bulk), and more is + if the message goes on
// in that lane's next frame, or . if it ends here. Each lane keeps its order, and control overtakes
// bulk.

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

  /// `message` must hold no line break.
  void queue(Lane lane, std::string_view message);

  /// False if the reader has gone.
  bool flush(int fd);

  size_t backlog_bytes() const { return backlog_bytes_; }

 private:
  int node_;
  std::array<std::deque<std::string>, 2> lanes_;
  std::string in_flight_;
  size_t backlog_bytes_ = 0;
};

/// Puts messages together again. Lines that are no frames are skipped, such as a login banner.
/// Throws on a frame of another version, and on an endless line or message.
class FrameReader {
 public:
  /// Each with its sender.
  using Texts = std::vector<std::pair<int, std::string>>;

  Texts feed(std::string_view bytes);

 private:
  void take_line(std::string_view line, Texts& messages);

  std::string line_;
  /// By sender and lane.
  std::map<std::pair<int, size_t>, std::string> partial_;
};

}  // namespace stressrig
