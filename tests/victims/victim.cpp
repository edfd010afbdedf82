// A job that goes wrong by itself, in the way that $VICTIM names. Tests run it in place of the
// workload. Whatever it does, it ends within two minutes.

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "probe/stressrig_probe.h"

namespace {

using namespace std::chrono_literals;

constexpr unsigned kLifeSeconds = 120;
constexpr int kStepsPerEpoch = 4;
constexpr size_t kMiB = size_t{1} << 20;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void train(int epochs, const std::function<void(int)>& after_epoch) {
  stressrig_begin(int64_t{epochs} * kStepsPerEpoch);
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    for (int step = 0; step < kStepsPerEpoch; ++step) {
      std::this_thread::sleep_for(2ms);
      stressrig_step();
    }
    stressrig_epoch();
    after_epoch(epoch);
  }
}

void keep(size_t size) {
  static std::vector<std::string> kept;
  kept.emplace_back(size, 'x');
}

/// Starts the children that are hardest to be rid of: a stopped one, and a daemon.
void be_unruly() {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) std::ignore = std::signal(signal, SIG_IGN);
  for (const bool daemon : {false, true}) {
    if (fork() != 0) continue;
    if (daemon && (setsid() < 0 || fork() != 0)) _exit(0);
    alarm(kLifeSeconds);
    dprintf(STDOUT_FILENO, daemon ? "daemon\n" : "stopping\n");
    if (!daemon) std::ignore = raise(SIGSTOP);
    for (;;) pause();
  }
  train(10'000, [](int) {});
}

void leak_descriptors(int /*epoch*/) {
  for (int i = 0; i < 10; ++i) {
    if (open("/dev/null", O_RDONLY) >= 0) continue;
    perror("cannot open /dev/null");
    _exit(1);
  }
}

void leak_threads(int /*epoch*/) {
  for (int i = 0; i < 4; ++i) std::thread([] { std::this_thread::sleep_for(1h); }).detach();
}

/// Reads $VICTIM_FILE in each way that the C library has, and prints what it got.
void read_in_every_way() {
  const std::string path = variable("VICTIM_FILE");
  std::array<char, 8> data{};
  const iovec buffer{data.data(), data.size()};
  const auto report = [&](const std::string& way, ssize_t count) {
    if (!variable("VICTIM_HEX").empty()) {
      dprintf(STDOUT_FILENO, "%zd bytes: %016" PRIx64 "\n", count, std::bit_cast<uint64_t>(data));
      return;
    }
    std::ranges::replace(data, '\0', '_');
    const std::string got =
        count < 0 ? std::strerror(errno) : std::string(data.data(), static_cast<size_t>(count));
    dprintf(STDOUT_FILENO, "%s: %s\n", way.c_str(), got.c_str());
  };
  const std::map<std::string, std::function<ssize_t(int)>> reads{
      {"pread", [&](int fd) { return pread(fd, data.data(), data.size(), 0); }},
      {"preadv", [&](int fd) { return preadv(fd, &buffer, 1, 0); }},
      {"read", [&](int fd) { return read(fd, data.data(), data.size()); }},
      {"readv", [&](int fd) { return readv(fd, &buffer, 1); }},
  };
  for (const auto& [way, read_from] : reads) {
    const int fd =
        way == "read" ? open(path.c_str(), O_RDONLY) : openat(AT_FDCWD, path.c_str(), O_RDONLY);
    report(way, fd < 0 ? -1 : read_from(fd));
    if (fd >= 0) close(fd);
  }
  FILE* file = fopen(path.c_str(), "r");
  if (file == nullptr) {
    report("fread", -1);
    return;
  }
  const size_t count = fread(data.data(), 1, data.size(), file);
  report("fread", ferror(file) != 0 ? -1 : static_cast<ssize_t>(count));
  std::ignore = fclose(file);
}

void flood() {
  const std::string line = std::string(1000, 'x') + "\n";
  for (int i = 0; i < 40'000; ++i) std::ignore = write(STDOUT_FILENO, line.data(), line.size());
  dprintf(STDOUT_FILENO, "\x1b[2Jthe last words\xff\n");
  _exit(1);
}

}  // namespace

int main() {
  alarm(kLifeSeconds);
  const std::map<std::string, std::function<void()>> behaviours{
      {"unruly", be_unruly},
      {"trains", [] { train(5, [](int) {}); }},
      {"reads", read_in_every_way},
      {"floods", flood},
      {"segfaults",
       [] { train(3, [](int epoch) { std::ignore = epoch == 2 && raise(SIGSEGV) != 0; }); }},
      {"gorges", [] { train(3, [](int epoch) { keep(epoch == 2 ? 256 * kMiB : 0); }); }},
      {"warms_up", [] { train(30, [](int epoch) { keep(epoch <= 4 ? 16 * kMiB : 0); }); }},
      {"leaks_memory", [] { train(30, [](int) { keep(16 * kMiB); }); }},
      {"leaks_descriptors", [] { train(30, leak_descriptors); }},
      {"leaks_threads", [] { train(30, leak_threads); }},
  };
  behaviours.at(variable("VICTIM"))();
}
