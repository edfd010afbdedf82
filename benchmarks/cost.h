#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <functional>

#include "core/error.h"
#include "core/spawn.h"
#include "core/text.h"
#include "tests/support/scratch.h"

namespace stressrig {

/// Of a command and all the processes that it has waited for.
struct Cost {
  double seconds;
  double cpu_seconds;
  /// Of the largest of them.
  double peak_mib;
};

/// `start` returns the child's pid.
inline Cost cost_of_child(const std::string& name, const std::function<pid_t()>& start) {
  const Duration began = monotonic_now();
  int status = 0;
  rusage usage{};
  wait4(start(), &status, 0, &usage);
  if (status != 0) throw Error("{} failed", name);
  const auto spent = [](timeval time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  };
  return {seconds_of(monotonic_now() - began), spent(usage.ru_utime) + spent(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) / 1024};
}

inline Cost cost_of(const std::vector<std::string>& argv, const fs::path& output) {
  const Fd file = open_file(output, O_WRONLY | O_CREAT | O_TRUNC);
  return cost_of_child(join(argv, " "), [&] {
    return spawn({.argv = argv, .env = {{"LC_ALL", "C"}}, .output = file.get()});
  });
}

}  // namespace stressrig
