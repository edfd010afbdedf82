#pragma once

#include <csignal>
#include <optional>
#include <vector>

#include "core/fd.h"
#include "core/signals.h"

namespace stressrig {

/// Catches the signals that ask stressrig to stop, so that it can clean up and save its record.
class Interruption {
 public:
  int fd() const { return reader_.fd(); }

  /// The first such signal, once there has been one.
  std::optional<Signal> signal() {
    for (int number = reader_.take(); number != 0; number = reader_.take()) {
      first_ = first_.value_or(Signal{number});
    }
    return first_;
  }

  /// For a run that it has broken off.
  std::optional<std::string> reason() {
    const auto first = signal();
    return first ? std::optional("stopped by " + signal_name(*first)) : std::nullopt;
  }

 private:
  static std::vector<int> signals() {
    struct sigaction hangup{};
    sigaction(SIGHUP, nullptr, &hangup);
    const bool under_nohup = hangup.sa_handler == SIG_IGN;
    return under_nohup ? std::vector{SIGINT, SIGTERM, SIGQUIT}
                       : std::vector{SIGINT, SIGTERM, SIGQUIT, SIGHUP};
  }

  SignalReader reader_{signals()};
  std::optional<Signal> first_;
};

}  // namespace stressrig
