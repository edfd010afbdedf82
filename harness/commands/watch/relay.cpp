#include "harness/commands/watch/relay.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "core/error.h"
#include "core/files.h"
#include "core/spawn.h"
#include "harness/commands/watch/feed.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// Slurm and systemd signal each process in turn, so the relay may get a signal after the parent.
constexpr Duration kSameSignal = 100ms;
/// On the socket to the parent, every other byte value is a signal number.
constexpr char kDrained = 0;
/// The relay exits with this code plus the index of a stream whose reader has closed it.
constexpr int kStreamBroken = 10;
/// Enough reads to empty the largest pipe. The bound matters if a process keeps writing.
constexpr int kMaxReadsToDrain = 64;

int line_to_parent = -1;

void notify_parent(int signal) {
  const int saved = errno;
  const char byte = static_cast<char>(signal);
  send(line_to_parent, &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  errno = saved;
}

/// `pkill stressrig` must match the parent but not the relay. Otherwise the parent would take the
/// signal for a group signal, and would not forward it to the job.
void change_process_name() {
  prctl(PR_SET_NAME, "watch-relay");
  const size_t size = try_read_file("/proc/self/cmdline").value_or("").size();
  constexpr std::string_view kName = "relay";
  if (size <= kName.size()) return;
  std::memset(program_invocation_name, 0, size);
  kName.copy(program_invocation_name, kName.size());
}

/// Returns false if the reader has closed the stream. After any other error, such as a full disk,
/// the bytes are lost.
bool deliver(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{.fd = fd, .events = POLLOUT};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno != EPIPE;
    }
  }
  return true;
}

/// The main loop of the relay process.
class Copier {
 public:
  Copier(std::vector<Stream>& streams, int feed) : streams_(&streams), feed_(feed) {}

  int run() {
    const auto open = [](const Stream& stream) { return static_cast<bool>(stream.source); };
    while (!broken_ && std::ranges::any_of(*streams_, open)) turn();
    feed_.drain();
    return broken_ ? kStreamBroken + static_cast<int>(*broken_) : 0;
  }

 private:
  void turn() {
    std::vector<pollfd> waits{{.fd = parent_gone_ ? -1 : line_to_parent, .events = POLLIN},
                              {.fd = feed_.waiting_fd(), .events = POLLOUT}};
    for (const Stream& stream : *streams_) {
      waits.push_back({.fd = stream.source.get(), .events = POLLIN});
    }
    if (poll(waits.data(), waits.size(), -1) <= 0) return;
    if (waits[1].revents != 0) feed_.flush();
    for (size_t i = 0; i < streams_->size(); ++i) {
      if (waits[i + 2].revents != 0) copy(i);
    }
    if (waits[0].revents != 0) answer_parent();
  }

  void answer_parent() {
    std::string request;
    parent_gone_ = read_some(line_to_parent, request) == ReadState::ended;
    if (request.empty()) return;
    for (size_t i = 0; i < streams_->size(); ++i) {
      for (int reads = 0; reads < kMaxReadsToDrain && copy(i); ++reads) {
      }
    }
    feed_.drain();
    notify_parent(kDrained);
  }

  /// Returns false if nothing was copied.
  bool copy(size_t index) {
    Stream& stream = (*streams_)[index];
    std::array<char, Feed::kMaxBytes> buffer;
    const ssize_t count =
        stream.source ? read(stream.source.get(), buffer.data(), buffer.size()) : 0;
    if (count <= 0) {
      if (count == 0 || (errno != EAGAIN && errno != EINTR)) stream = {};
      return false;
    }
    const std::string_view bytes(buffer.data(), static_cast<size_t>(count));
    feed_.send({.number = stream.numbers[0], .bytes = std::string(bytes)});
    if (deliver(stream.destination.get(), bytes)) return true;
    // The parent also holds the stream open. The job gets SIGPIPE once both have closed it.
    stream = {};
    if (!parent_gone_) broken_ = index;
    return false;
  }

  std::vector<Stream>* streams_;
  FeedWriter feed_;
  std::optional<size_t> broken_;
  bool parent_gone_ = false;
};

}  // namespace

Relay::Relay(std::vector<Stream> streams, std::vector<int> signals, int feed, int lock)
    : streams_(std::move(streams)), signals_(std::move(signals)), feed_(feed), lock_(lock) {}

void Relay::become_streams() const {
  for (const Stream& stream : streams_) {
    for (const int number : stream.numbers) dup2(stream.job_end.get(), number);
  }
}

void Relay::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    throw_errno("cannot make a pair of sockets");
  }
  line_ = Fd(ends[0]);
  const Fd other_end(ends[1]);
  std::vector<int> keep{other_end.get(), feed_, lock_};
  for (Stream& stream : streams_) {
    stream.job_end.close();
    keep.insert(keep.end(), {stream.source.get(), stream.destination.get()});
  }
  pid_ = fork_into(
      [&] {
        change_process_name();
        close(STDERR_FILENO);
        line_to_parent = other_end.get();
        sigset_t witnessed;
        sigemptyset(&witnessed);
        for (const int signal : signals_) {
          std::ignore = std::signal(signal, notify_parent);
          sigaddset(&witnessed, signal);
        }
        sigprocmask(SIG_UNBLOCK, &witnessed, nullptr);
        const int code = Copier(streams_, feed_).run();
        // With nothing left to copy, the relay is still needed as a witness for signals.
        for (std::string request; code == 0 && request.empty();) {
          pollfd parent{.fd = line_to_parent, .events = POLLIN};
          poll(&parent, 1, -1);
          if (read_some(line_to_parent, request) == ReadState::ended) break;
        }
        return code;
      },
      keep);
}

bool Relay::ended(int wait_status) {
  pid_ = 0;
  listen();
  line_.close();
  if (wait_status == 0) drained_ = true;
  const auto broken = static_cast<size_t>(WEXITSTATUS(wait_status) - kStreamBroken);
  if (!WIFEXITED(wait_status) || broken >= streams_.size()) return false;
  streams_[broken] = {};
  return true;
}

bool Relay::copy_sizes() const {
  return std::ranges::count_if(streams_, &Stream::copy_size) > 0;
}

void Relay::listen() {
  std::string bytes;
  if (line_ && read_some(line_.get(), bytes) == ReadState::ended) line_.close();
  for (const char byte : bytes) {
    if (byte == kDrained) drained_ = true;
    witnessed_at_[byte] = monotonic_now();
  }
}

bool Relay::witnessed(int signal) {
  const Duration arrived = monotonic_now();
  while (monotonic_now() < arrived + kSameSignal) {
    listen();
    const auto seen_at = witnessed_at_.extract(signal);
    if (seen_at && seen_at.mapped() > arrived - kSameSignal * 5) return true;
    pollfd line{.fd = line_.get(), .events = POLLIN};
    poll(&line, 1, 10);
  }
  return false;
}

void Relay::request_drain() const {
  send(line_.get(), "d", 1, MSG_NOSIGNAL);
}

bool Relay::drained() {
  listen();
  return drained_;
}

}  // namespace stressrig
