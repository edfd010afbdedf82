#pragma once

#include <map>
#include <string>

#include "core/files.h"
#include "harness/protocol/messages.h"
#include "harness/record/result.h"

namespace stressrig {

/// Writes one run's folder. At every moment the folder can be read: journals grow by whole lines,
/// and other files are replaced in one step. Every method throws if the disk refuses.
class RunWriter {
 public:
  /// Makes `<out>/<scenario>/<run id>/`, which no other run has, and puts the plan in it.
  RunWriter(const fs::path& out, const std::string& scenario, const std::string& plan_yaml);

  const fs::path& dir() const { return dir_; }

  /// `job` is what the job has said of itself.
  void write_environment(const HostReport& host, const std::map<std::string, std::string>& job);
  void write_result(const RunResult& result);

  // These are buffered until `flush`. A log line also goes to its rank's log.
  void append(const Observation& observation);
  void append(const FaultEntry& entry);
  void flush();

 private:
  struct Stream {
    Fd file;
    std::string buffer;
  };

  std::string& buffer_of(const std::string& name);

  fs::path dir_;
  std::map<std::string, Stream> streams_;
};

}  // namespace stressrig
