#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/signatures/line_filter.h"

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

/// The lines of one rank that match one signature.
struct Match {
  const Signature* signature = nullptr;
  std::optional<int> rank;
  /// The launcher counted the rank within its node.
  bool rank_is_local = false;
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
  /// Some process had already complained of another.
  bool after_complaint = false;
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

  void take_context(const Groups& groups, int64_t number);
  void take_match(const Signature& signature, const Groups& groups, std::string_view line,
                  int64_t number, std::optional<int> rank);
  bool is_reaction(const Signature& signature, const Groups& groups, std::optional<int> rank) const;
  void look_for_progress(std::string_view line, std::optional<int> rank);
  bool has_complained(const std::function<bool(std::optional<int>)>& is_rank) const;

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
    std::set<std::string> ended_pids;
    bool ending_all = false;
    /// A launcher's report names host and rank on the lines before an exit code.
    Groups context;
    int64_t context_until = 0;
    /// What a line's label was, for the pieces of it that follow.
    std::pair<int64_t, std::optional<int>> label;
  };
  File file_;
  /// Labels that may be srun's, or just numbers. They count if an error has one.
  std::set<int> numbered_;
  bool numbers_are_ranks_ = false;
  std::optional<int> last_seen_;
};

}  // namespace stressrig
