#include "harness/commands/watch/streams.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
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

/// The job keeps the real terminal as its stdin and its controlling terminal, so keys and job
/// control never pass through here. probe/terminal.cpp handles programs that expect those on their
/// output descriptor.
void open_terminal(Stream& stream, termios settings) {
  stream.source = Fd(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!stream.source || grantpt(stream.source.get()) != 0 || unlockpt(stream.source.get()) != 0) {
    throw_errno("cannot open a terminal");
  }
  stream.job_end = open_file(ptsname(stream.source.get()), O_RDWR | O_NOCTTY);
  settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real terminal processes output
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

probe::TerminalStandIn stand_in_of(const Stream& stream) {
  struct stat device{};
  fstat(stream.job_end.get(), &device);
  probe::TerminalStandIn stand_in{device.st_rdev, device.st_dev};
  if (const char* path = ttyname(stream.destination.get())) stand_in.real_path.assign(path);
  return stand_in;
}

}  // namespace

bool Stream::copy_size() const {
  winsize real{};
  winsize given{};
  if (ioctl(destination.get(), TIOCGWINSZ, &real) != 0 ||
      ioctl(source.get(), TIOCGWINSZ, &given) != 0) {
    return false;
  }
  ioctl(source.get(), TIOCSWINSZ, &real);
  return real.ws_row != given.ws_row || real.ws_col != given.ws_col;
}

JobOutput prepare_job_output(const std::vector<int>& closed, probe::NodePage& node) {
  std::vector<int> open{STDOUT_FILENO, STDERR_FILENO};
  std::erase_if(open, [&](int number) { return std::ranges::count(closed, number) > 0; });
  JobOutput output;
  std::vector<std::vector<int>> groups;
  if (open.size() == 2 && same_file(STDOUT_FILENO, STDERR_FILENO)) {
    groups.push_back(open);
    output.errors_number = STDOUT_FILENO;
  } else {
    for (const int number : open) groups.push_back({number});
  }
  size_t terminals = 0;
  for (const std::vector<int>& numbers : groups) {
    if (auto file = OutputFile::follow(numbers)) {
      output.files.push_back(std::move(*file));
      continue;
    }
    const Stream& stream = output.streams.emplace_back(stream_for(numbers));
    if (isatty(numbers[0]) != 0) node.terminals.at(terminals++) = stand_in_of(stream);
  }
  return output;
}

}  // namespace stressrig
