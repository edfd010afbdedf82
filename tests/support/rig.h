#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <nlohmann/json.hpp>

#include "core/host/memory_group.h"
#include "core/host_features.h"
#include "core/process.h"
#include "core/spawn.h"
#include "tests/support/restricted_host.h"
#include "tests/support/scratch.h"

// Runs the built `stressrig` as a user would.

namespace stressrig::test {

using Words = std::vector<std::string>;
using Document = nlohmann::json;
using namespace std::chrono_literals;

/// Only a test that is failing waits this long.
inline constexpr Duration kTimeout = 120s;

/// Whether `condition` came to hold in time.
bool eventually(const std::function<bool()>& condition, Duration timeout = kTimeout);

struct Reply {
  /// 128+N if signal N killed it.
  int code = -1;
  std::string output;
  std::string errors;

  Document json() const;
  /// The result of the only run.
  Document result() const;
};

/// Whether it exited with `code`; if not, all that it printed.
testing::AssertionResult exited(const Reply& reply, int code);

/// A `stressrig` that is still running.
class Running {
 public:
  Running(Command command, fs::path folder);

  pid_t pid() const { return child_->pid(); }
  Reply finish();

  // These read the record while it grows.
  const fs::path& folder() const { return folder_; }
  fs::path run_folder() const;
  Document stored_result() const;
  std::string output() const { return read_file(folder_ / "stdout"); }
  std::string errors() const { return read_file(folder_ / "stderr"); }
  std::vector<Document> observations() const;
  /// Waits for an observation that has all the members of `like`. Throws if none comes.
  Document await(const Document& like) const;
  /// Waits until the rank has finished a step, and gives its first process of that role.
  Process await_process(int rank, const std::string& role = "trainer") const;

 private:
  /// Null if none comes.
  Document await_one(const std::function<bool(const Document&)>& is_it) const;

  fs::path folder_;
  std::unique_ptr<Child> child_;
};

/// The fixture. Each command runs in a folder of its own, which gets `results/runs`.
///
/// Two variables serve tests/guest. With STRESSRIG_TEST_CGROUP each command starts alone in a new
/// cgroup below that one. STRESSRIG_TEST_FLAGS is added to each `run`.
class Rig : public testing::Test {
 protected:
  /// Fails the test if the hook has dropped an error in any of its runs.
  ~Rig() override;

  Running start(Words arguments);
  Reply stressrig(Words arguments) { return start(std::move(arguments)).finish(); }
  /// `stressrig run --json` on a scenario with this text.
  Running start_scenario(const std::string& yaml, const Words& more = {});
  Reply run_scenario(const std::string& yaml, const Words& more = {}) {
    return start_scenario(yaml, more).finish();
  }

  /// From now on the job is tests/victims/victim.cpp, with this behaviour.
  void use_victim(const std::string& behaviour);
  /// From now on commands run on this kind of host. Call it in SetUp, since it may skip the test.
  void use_host(HostKind kind);

  /// `stressrig watch` on a command.
  Running start_watch(const Words& command);
  /// From now on commands start in a cgroup with this limit, which stressrig knows nothing of.
  /// It may skip the test.
  void use_outer_cgroup(Bytes limit);

  /// From now on `python3` is that of the environment which `./dev test stacks` has made, if it
  /// has. It skips the test if that Python lacks `module`.
  void use_stack(const std::string& name, const std::string& module);

  Scratch scratch;
  std::map<std::string, std::string> env;
  bool expects_hook_errors = false;
  bool ordinary_user = false;
  std::function<void()> before_exec;

 private:
  std::unique_ptr<MemoryGroup> outer_cgroup_;
  HostKind host_ = HostKind::this_host;
};

/// A file of tests/jobs.
std::string job_file(const std::string& name);

/// `run --json` on the shipped scenarios that need no Python framework, quiet machine, twin or
/// second node.
Words run_built_in_catalogue();

/// What the built-in detectors find in a stored run's observations.
Document findings_again(const fs::path& run);

/// "host_oom on rank 1 trainer: host_oom", with the chain last; or "none".
std::string diagnosis_in(const Document& result);

}  // namespace stressrig::test
