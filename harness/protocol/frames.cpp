#include "harness/protocol/frames.h"

#include <unistd.h>

#include <cctype>
#include <utility>

#include "core/error.h"

namespace stressrig {
namespace {

constexpr std::string_view kVersion = "SR1 ";
constexpr std::string_view kLaneLetters = "CB";
constexpr size_t kLongestPayload = kLongestFrame - 32;
constexpr size_t kLongestMessage = size_t{4} << 20;
/// Control waits for at most this much bulk.
constexpr size_t kWriteBatch = 16384;

}  // namespace

void FrameWriter::queue(Lane lane, std::string_view message) {
  const auto index = static_cast<size_t>(lane);
  do {
    const std::string_view payload = message.substr(0, kLongestPayload);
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

std::vector<std::string> FrameReader::feed(std::string_view bytes) {
  std::vector<std::string> messages;
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    line_.append(bytes.substr(0, end));
    take_line(line_, messages);
    line_.clear();
    bytes.remove_prefix(end + 1);
  }
  line_.append(bytes);
  if (line_.size() + partial_[0].size() + partial_[1].size() > kLongestMessage) {
    throw Error("a message between controller and agent does not end");
  }
  return messages;
}

void FrameReader::take_line(std::string_view line, std::vector<std::string>& messages) {
  const bool framed = line.size() > 3 && line.starts_with("SR") &&
                      std::isdigit(static_cast<unsigned char>(line[2])) != 0;
  if (framed && !line.starts_with(kVersion)) {
    throw Error(
        "controller and agent are different versions of stressrig; install the same one "
        "everywhere");
  }
  const std::string address = fmt::format("{}{} ", kVersion, node_);
  if (!line.starts_with(address) || line.size() < address.size() + 3) return;
  line.remove_prefix(address.size());
  const size_t lane = kLaneLetters.find(line[0]);
  if (lane == std::string_view::npos) return;
  partial_[lane].append(line.substr(3));
  if (line[1] == '.') messages.push_back(std::exchange(partial_[lane], {}));
}

}  // namespace stressrig
