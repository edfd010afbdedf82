#include "harness/cluster/protocol/frames.h"

#include <unistd.h>

#include <cctype>
#include <charconv>
#include <utility>

#include "core/error.h"

namespace stressrig {
namespace {

constexpr std::string_view kVersion = "SR1 ";
constexpr std::string_view kLaneLetters = "CB";
constexpr size_t kMaxPayloadSize = kMaxFrameSize - 32;
constexpr size_t kMaxMessageSize = size_t{4} << 20;
/// A control frame waits behind at most about this many bytes of bulk frames.
constexpr size_t kWriteBatch = 16384;

void check_length(const std::string& text) {
  if (text.size() > kMaxMessageSize) {
    throw Error("a message between controller and agent exceeds the size limit");
  }
}

}  // namespace

void FrameWriter::queue(Lane lane, std::string_view message) {
  const auto index = static_cast<size_t>(lane);
  do {
    const std::string_view payload = message.substr(0, kMaxPayloadSize);
    message.remove_prefix(payload.size());
    lanes_[index].push_back(fmt::format("{}{} {}{} {}\n", kVersion, node_, kLaneLetters[index],
                                        message.empty() ? '.' : '+', payload));
    backlog_bytes_ += lanes_[index].back().size();
  } while (!message.empty());
}

bool FrameWriter::flush(int fd) {
  while (backlog_bytes_ > 0) {
    for (auto& lane : lanes_) {
      for (; !lane.empty() && in_flight_.size() < kWriteBatch; lane.pop_front()) {
        in_flight_ += lane.front();
      }
    }
    const ssize_t written = write(fd, in_flight_.data(), in_flight_.size());
    if (written < 0) return errno == EAGAIN || errno == EINTR;
    in_flight_.erase(0, static_cast<size_t>(written));
    backlog_bytes_ -= static_cast<size_t>(written);
  }
  return true;
}

FrameReader::Texts FrameReader::feed(std::string_view bytes) {
  Texts messages;
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    line_.append(bytes.substr(0, end));
    take_line(line_, messages);
    line_.clear();
    bytes.remove_prefix(end + 1);
  }
  line_.append(bytes);
  check_length(line_);
  return messages;
}

void FrameReader::take_line(std::string_view line, Texts& messages) {
  const bool framed = line.size() > 3 && line.starts_with("SR") &&
                      std::isdigit(static_cast<unsigned char>(line[2])) != 0;
  if (framed && !line.starts_with(kVersion)) {
    throw Error(
        "controller and agent are different versions of stressrig; install the same one "
        "everywhere");
  }
  if (!framed) return;
  line.remove_prefix(kVersion.size());
  int node = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), node);
  line.remove_prefix(static_cast<size_t>(end - line.data()));
  const size_t lane = line.size() < 4 ? std::string_view::npos : kLaneLetters.find(line[1]);
  if (error != std::errc() || lane == std::string_view::npos) return;
  std::string& partial = partial_[{node, lane}];
  check_length(partial.append(line.substr(4)));
  if (line[2] == '.') messages.emplace_back(node, std::exchange(partial, {}));
}

}  // namespace stressrig
