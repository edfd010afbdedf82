#pragma once

#include <map>
#include <string>

#include "core/files.h"
#include "harness/protocol/messages.h"
#include "harness/record/capped_file.h"
#include "harness/record/result.h"

namespace stressrig {

struct RecordLayout {
  /// The node's ranks write to one stream, and so have one log.
  bool shared_output = false;
  /// For a job that may run for weeks: its files lose their middles.
  bool capped = false;
};

/// Writes one run's folder. At every moment the folder can be read: journals grow by whole lines,
/// and other files are replaced in one step. Every method throws if the disk refuses.
class RunWriter {
 public:
  /// Makes `<out>/<scenario>/<run id>/`, which no other run has, and puts the plan in it.
  RunWriter(const fs::path& out, const std::string& scenario, const std::string& plan_yaml,
            RecordLayout layout = {});

  const fs::path& dir() const { return dir_; }

  /// `job` is what the job has said of itself.
  void write_environment(const HostReport& host, const std::map<std::string, std::string>& job);
  void write_result(const RunResult& result);

  // These are buffered until `flush`. A log line also goes to its rank's log.
  void append(const Observation& observation);
  void append(const FaultEntry& entry);
  void append(const Stacks& stacks, Duration time);
  void flush();

 private:
  CappedFile& log_of(const Observation& observation);

  fs::path dir_;
  RecordLayout layout_;
  std::map<std::string, CappedFile> files_;
};

}  // namespace stressrig
