#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "harness/model/detector_settings.h"
#include "harness/model/observe_options.h"

namespace stressrig {

struct WatchRequest {
  std::vector<std::string> command;
  fs::path out;
  std::optional<fs::path> result_file;
  /// Tasks with the same id form one run.
  std::optional<std::string> run_id;
  DetectorSettings detection;
  ObserveOptions observe_options;
  /// Allows sending a signal to a hung trainer, which makes it write its native stack.
  bool native_stacks = false;
  bool end_on_hang = false;
  /// The standard streams that the caller had closed, and that stressrig reopened for its own use.
  std::vector<int> closed_streams;
  /// Signals whose disposition stressrig has changed, each with true if the caller ignored it.
  std::vector<std::pair<int, bool>> inherited_ignores;
};

/// Runs the command transparently and records it. Returns the command's exit code, or dies of the
/// signal that killed the command. The job runs even if recording fails.
int watch(const WatchRequest& request);

}  // namespace stressrig
