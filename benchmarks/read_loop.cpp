// Prints the nanoseconds that a 4 KiB read of a cached file takes: the best of several rounds.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

int main(int /*argc*/, char** argv) {
  constexpr int kRounds = 20;
  constexpr int kReads = 20'000;
  const int fd = open(argv[1], O_RDONLY);
  std::array<char, 4096> block;
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (int round = 0; round < kRounds && fd >= 0; ++round) {
    const auto began = std::chrono::steady_clock::now();
    for (int i = 0; i < kReads; ++i) {
      if (read(fd, block.data(), block.size()) <= 0) lseek(fd, 0, SEEK_SET);
    }
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - began);
  }
  std::printf("result %f\n", best.count() / kReads);
  return fd >= 0 ? 0 : 1;
}
