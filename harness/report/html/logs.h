#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/model/result.h"
#include "harness/report/html/document.h"

namespace stressrig {

/// Excerpts of the most relevant logs: their first and last lines, and the highlighted lines. A
/// line is highlighted if it shows a symptom or a finding quotes it.
class Logs {
 public:
  /// `dir` is the run's folder.
  Logs(const RunResult& result, fs::path dir);

  void observe(const Observation& observation);
  void add_to(Element parent) const;

 private:
  struct Line {
    int64_t number;
    std::string text;
    bool representative;
  };
  struct Log {
    std::optional<int> rank;
    int attempt = 1;
    int64_t lines = 0;
    /// The first lines of the log, and the highlighted lines that have dropped out of `tail`.
    std::vector<Line> kept;
    std::deque<Line> tail;
    std::optional<Symptom> symptom;
    bool tells = false;
    /// Set only in a multi-node job.
    std::string node;
  };
  using Named = std::pair<const std::string, Log>;

  Log& log_of(const Observation& observation);
  /// The culprit's log first, then one log for each distinct symptom in each attempt, then the
  /// rest.
  std::vector<const Named*> by_interest() const;
  static void add_log(Element parent, const Named& named, bool open);

  const RunResult* result_;
  fs::path dir_;
  std::set<std::string> quoted_;
  /// By the file's name in the run's folder.
  std::map<std::string, Log> logs_;
  /// By attempt, rank and node.
  std::map<std::tuple<int, std::optional<int>, std::string>, Log*> by_speaker_;
};

}  // namespace stressrig
