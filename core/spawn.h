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
  /// The working directory. Empty means that of this process.
  std::string cwd;
  /// Standard streams; -1 is /dev/null.
  int input = -1;
  int output = -1;
  int errors = -1;
  /// The only other descriptors that the child inherits. They keep their numbers.
  std::vector<int> more_descriptors;
  /// Runs in the child. If it throws, spawn throws an Error with the same message in the parent.
  std::function<void()> before_exec;
};

/// Starts `command` with all signals unblocked and set to SIG_DFL. The caller must reap the child.
pid_t spawn(const Command& command);

/// Unblocks all signals and sets them to SIG_DFL.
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

  /// nullopt if the child is still running after `timeout`.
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

/// Runs `command` to completion and collects its output. Throws if it runs longer than `timeout`.
Captured capture(Command command, Duration timeout);

/// Runs `attempt` in a throwaway child. Returns the error message, or nullopt on success.
std::optional<std::string> try_in_child(const std::function<void()>& attempt);

}  // namespace stressrig
