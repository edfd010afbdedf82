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

  /// The first signal that was caught, if any.
  std::optional<Signal> signal() {
    for (int number = reader_.take(); number != 0; number = reader_.take()) {
      first_ = first_.value_or(Signal{number});
    }
    return first_;
  }

  /// The reason to record for an interrupted run, or nullopt if no signal was caught.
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
