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

/// Where a rank number came from, most reliable first. A launcher may number ranks per node, and an
/// srun task may be a whole node.
enum class RankSource : uint8_t { global, task, local };

/// The lines of one rank that match one signature.
struct Match {
  const Signature* signature = nullptr;
  std::optional<int> rank;
  RankSource rank_source = RankSource::global;
  std::optional<std::string> node;
  /// The first and the latest matching line.
  std::vector<LogEvidence> lines;
  int64_t count = 0;
  /// The position among all matches. Repeats of an error that was not survived do not change it.
  int64_t order = 0;
  /// The latest line was only a warning, or training continued after it.
  bool survived = false;
  /// Its rank had already lost a peer, or its launcher was already ending the job.
  bool reaction = false;
  /// The signature has `may_follow`, and an earlier error preceded this line.
  bool follows_failure = false;
  /// This is the log's last error. Progress lines follow it, but they may be buffered output from
  /// before the error.
  bool may_be_survived = false;
};

/// A summary of a set of logs, bounded in size.
struct Scan {
  std::vector<Match> matches;
  std::set<std::string> peers;
  /// The ranks that are known to exist.
  std::set<int> ranks;
};

class Scanner {
 public:
  explicit Scanner(const Signatures& signatures);

  void begin_file(const std::string& name);
  void take(std::string_view line, int64_t number);
  Scan finish();

 private:
  /// A signature's capture groups by name, without the numeric suffixes that make the names unique.
  using Groups = std::map<std::string, std::string>;
  using Key = std::pair<const Signature*, std::optional<int>>;

  /// A match that later progress lines may still mark as survived.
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
                  int64_t number, LogOrigin origin);
  bool is_reaction(const Signature& signature, const Groups& groups, std::optional<int> rank) const;
  void look_for_progress(std::string_view line, std::optional<int> rank);
  bool has_complained(std::optional<int> rank) const;

  const Signatures* signatures_;
  LineFilter filter_;
  Scan scan_;
  std::map<Key, Match> matches_;
  int64_t order_ = 0;
  int64_t lines_ = 0;

  /// The state that is reset for each file.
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
    /// The latest line's number and rank label. Later pieces of the same line inherit the label.
    int64_t labelled_line = 0;
    LogOrigin label;
    /// The beginnings of the previous two lines, for a signature's `after` pattern.
    std::array<std::string, 2> before;
  };
  File file_;
  /// Numeric line prefixes, which may or may not be srun labels. They count as ranks only if an
  /// error line has one.
  std::set<int> numbered_;
  bool numbers_are_ranks_ = false;
  /// Each srun task launches its own ranks, so a task number is not a rank.
  bool tasks_are_launchers_ = false;
  std::optional<int> last_seen_;
};

}  // namespace stressrig
