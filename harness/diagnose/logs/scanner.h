#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/diagnose/signatures/line_filter.h"

namespace stressrig {

struct LogEvidence {
  std::string file;
  std::optional<int64_t> line;
  std::string text;

  static void fields(auto& self, auto& field) {
    field("file", self.file);
    field("line", self.line);
    field("text", self.text);
  }
};

/// A launcher may count ranks within a node, and srun's task may be a whole node. Best first.
enum class RankSource : uint8_t { global, task, local };

/// The lines of one rank that match one signature.
struct Match {
  const Signature* signature = nullptr;
  std::optional<int> rank;
  RankSource rank_source = RankSource::global;
  std::optional<std::string> node;
  /// The first and the latest.
  std::vector<LogEvidence> lines;
  int64_t count = 0;
  /// Of the latest line, among all matches.
  int64_t order = 0;
  /// The latest was a mere warning, or training went on after it.
  bool survived = false;
  /// Its rank had already lost a peer, or its launcher was already ending the job.
  bool reaction = false;
  /// It may come of an earlier failure, and there was one.
  bool follows_failure = false;
  /// Training lines follow it to the end of the log, which may be output that was held in a buffer.
  bool may_be_survived = false;
};

/// What a set of logs holds, in bounded memory.
struct Scan {
  std::vector<Match> matches;
  std::set<std::string> peers;
  /// Those that are known to exist.
  std::set<int> ranks;
};

class Scanner {
 public:
  explicit Scanner(const Signatures& signatures);

  void begin_file(const std::string& name);
  void take(std::string_view line, int64_t number);
  Scan finish();

 private:
  /// A signature's groups by name, less the digits that make the names differ.
  using Groups = std::map<std::string, std::string>;
  using Key = std::pair<const Signature*, std::optional<int>>;

  /// A match after which training may yet be seen to go on.
  struct Pending {
    int progress = 0;
    int64_t until = 0;
  };

  struct LogOrigin {
    std::optional<int> rank;
    RankSource source = RankSource::global;
  };

  LogOrigin speaker_of(std::string_view line, int64_t number);
  void end_file();
  void take_context(const Groups& groups, int64_t number);
  void take_facts(const Signature& signature, Groups facts);
  void take_match(const Signature& signature, const Groups& groups, std::string_view line,
                  int64_t number, LogOrigin speaker);
  bool is_reaction(const Signature& signature, const Groups& groups, std::optional<int> rank) const;
  void look_for_progress(std::string_view line, std::optional<int> rank);
  bool has_complained(std::optional<int> rank) const;

  const Signatures* signatures_;
  LineFilter filter_;
  Scan scan_;
  std::map<Key, Match> matches_;
  int64_t order_ = 0;
  int64_t lines_ = 0;

  /// What holds within one file.
  struct File {
    std::string name;
    std::optional<int> rank;
    bool has_labels = false;
    std::map<Key, Pending> pending;
    std::set<Key> complaints;
    /// The last error with a cause, and the count of lines up to it.
    std::optional<std::pair<Key, int64_t>> last_error;
    std::set<std::string> ended_pids;
    bool ending_all = false;
    /// A launcher's report names host and rank on the lines before an exit code.
    Groups context;
    int64_t context_until = 0;
    /// What a line's label was, for the pieces of it that follow.
    int64_t labelled_line = 0;
    LogOrigin label;
    /// The starts of the latest lines.
    std::array<std::string, 2> before;
  };
  File file_;
  /// Labels that may be srun's, or just numbers. They count if an error has one.
  std::set<int> numbered_;
  bool numbers_are_ranks_ = false;
  /// Tasks start ranks of their own, so a task's number is no rank.
  bool tasks_are_launchers_ = false;
  std::optional<int> last_seen_;
};

}  // namespace stressrig
