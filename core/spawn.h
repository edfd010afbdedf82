#pragma once

// Starting processes. Callers must be single-threaded: the child runs ordinary code after fork.

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/signals.h"
#include "core/units.h"

namespace stressrig {

struct Command {
  /// The program is looked up in PATH unless it holds a slash. No shell is involved.
  std::vector<std::string> argv;
  /// Set on top of this process's environment.
  std::map<std::string, std::string> env;
  /// Empty for this process's own.
  std::string cwd;
  /// Standard streams; -1 is /dev/null. No other descriptor is inherited.
  int input = -1;
  int output = -1;
  int errors = -1;
  /// Except these, under the same numbers.
  std::vector<int> more_descriptors;
  /// Runs in the child. What it throws, spawn throws in the parent.
  std::function<void()> before_exec;
};

/// Starts `command` with every signal unblocked and at its default. The caller reaps it.
pid_t spawn(const Command& command);

/// Unblocks every signal, and gives it its default.
void reset_signals();

/// Replaces this process. Returns only on failure, with `errno` set.
void exec_program(std::vector<std::string> words);

/// Runs `body` in a child that keeps only standard error and the descriptors in `keep`, and exits
/// with its result. The caller reaps it.
pid_t fork_into(const std::function<int()>& body, const std::vector<int>& keep = {});

/// Owns a child process: kills and reaps it unless it has been waited for.
class Child {
 public:
  explicit Child(pid_t pid) : pid_(pid) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }

  /// Nothing if the child is still running after `timeout`.
  std::optional<ExitStatus> wait(Duration timeout);

 private:
  pid_t pid_;
  std::optional<ExitStatus> status_;
};

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;
};

/// Runs `command` to its end and collects what it prints. Throws if it outlasts `timeout`.
Captured capture(Command command, Duration timeout);

/// Runs `attempt` in a throwaway child. Gives the text of what it threw, or nothing if it worked.
std::optional<std::string> try_in_child(const std::function<void()>& attempt);

}  // namespace stressrig
