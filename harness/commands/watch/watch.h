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
  /// Tasks that have the same one make one run.
  std::optional<std::string> run_id;
  DetectorSettings detection;
  ObserveOptions observe_options;
  /// A hung trainer may be sent a signal, on which it writes its native stack.
  bool native_stacks = false;
  /// The standard streams that the caller had closed, and that stressrig has filled for itself.
  std::vector<int> closed_streams;
  /// Signals whose handling stressrig has changed, each with whether its caller ignored it.
  std::vector<std::pair<int, bool>> inherited_ignores;
};

/// Runs the command as if stressrig were not there, and records it on the side. Returns its exit
/// code, or dies of the signal that killed it. Whatever else fails, the job runs.
int watch(const WatchRequest& request);

}  // namespace stressrig
