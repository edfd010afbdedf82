#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stressrig {

/// Records store signals by name, because the numbers differ between architectures.
struct Signal {
  int number = 0;

  friend bool operator==(Signal, Signal) = default;
};

/// "SIGKILL"; "SIG40" for a signal without a name.
std::string signal_name(Signal signal);

/// Accepts "SIGKILL", "kill" and "9". Throws InputError.
Signal parse_signal(std::string_view text);

/// Whether a program's own error raises this signal, as with SIGSEGV or SIGABRT.
bool is_crash(Signal signal);

/// How a process ended. Neither member is set if that could not be found out.
struct ExitStatus {
  std::optional<int> code;
  std::optional<Signal> signal;

  static ExitStatus from_wait(int wait_status);

  bool failed() const { return signal.has_value() || code.value_or(0) != 0; }

  /// "was killed by SIGKILL", "exited with code 1".
  std::string describe() const;
};

}  // namespace stressrig
