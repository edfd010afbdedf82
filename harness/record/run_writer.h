#pragma once

#include <map>
#include <set>
#include <string>

#include "core/files.h"
#include "harness/model/host_report.h"
#include "harness/model/result.h"
#include "harness/model/stacks.h"
#include "harness/record/capped_file.h"
#include "harness/record/stack_files.h"

namespace stressrig {

struct RecordLayout {
  /// The node's ranks write to one stream, and so have one log.
  bool shared_output = false;
  /// For a job that may run for weeks: its files lose their middles.
  bool capped = false;
  Bytes journal_cap = kMiB * 16;
};

/// Makes `<out>/<scenario>/<run id>/`, which no other run has.
fs::path new_run_folder(const fs::path& out, const std::string& scenario);

/// Writes one run's folder. At every moment the folder can be read: journals grow by whole lines,
/// and other files are replaced in one step. Every method throws if the disk refuses.
class RunWriter {
 public:
  /// Puts the plan in `dir`.
  RunWriter(fs::path dir, const std::string& plan_yaml, RecordLayout layout = {});

  const fs::path& dir() const { return dir_; }

  /// `job` is what the job has said of itself.
  void write_environment(const std::vector<HostReport>& hosts,
                         const std::map<std::string, std::string>& job);
  void write_result(const RunResult& result);

  // These are buffered until `flush`. A log line also goes to its rank's log. An observation
  // is stored with its secrets hidden.
  void append(const Observation& seen);
  void append(const FaultEntry& entry);
  void append(const Stacks& stacks, Duration time);
  void flush();

 private:
  void add(CappedFile& file, std::string_view lines);
  CappedFile& log_of(const Observation& observation);

  fs::path dir_;
  RecordLayout layout_;
  std::map<std::string, CappedFile> files_;
  std::set<CappedFile*> unflushed_;
  StackFiles stacks_;
};

}  // namespace stressrig
