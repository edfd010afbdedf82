#include "harness/watch/streams.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "core/files.h"

namespace stressrig {
namespace {

bool same_file(int a, int b) {
  struct stat first{};
  struct stat second{};
  return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/// The job keeps the real terminal as its input and its controlling one, so keys and job control
/// never pass through here.
void open_terminal(Stream& stream, termios settings) {
  stream.source = Fd(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!stream.source || grantpt(stream.source.get()) != 0 || unlockpt(stream.source.get()) != 0) {
    throw_errno("cannot open a terminal");
  }
  stream.job_end = open_file(ptsname(stream.source.get()), O_RDWR | O_NOCTTY);
  settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real terminal does that
  tcsetattr(stream.job_end.get(), TCSANOW, &settings);
  stream.copy_size();
}

Stream stream_for(const std::vector<int>& numbers) {
  Stream stream{.numbers = numbers, .destination = Fd(fcntl(numbers[0], F_DUPFD_CLOEXEC, 3))};
  if (!stream.destination) throw_errno("cannot copy descriptor {}", numbers[0]);
  if (termios settings{}; tcgetattr(numbers[0], &settings) == 0) {
    open_terminal(stream, settings);
  } else {
    Pipe pipe;
    stream.source = std::move(pipe.reader);
    stream.job_end = std::move(pipe.writer);
  }
  set_nonblocking(stream.source.get());
  return stream;
}

}  // namespace

void Stream::copy_size() const {
  if (winsize size{}; ioctl(destination.get(), TIOCGWINSZ, &size) == 0) {
    ioctl(source.get(), TIOCSWINSZ, &size);
  }
}

std::vector<Stream> make_streams() {
  std::vector<Stream> streams;
  if (same_file(STDOUT_FILENO, STDERR_FILENO)) {
    streams.push_back(stream_for({STDOUT_FILENO, STDERR_FILENO}));
  } else {
    for (const int number : {STDOUT_FILENO, STDERR_FILENO}) streams.push_back(stream_for({number}));
  }
  return streams;
}

}  // namespace stressrig
