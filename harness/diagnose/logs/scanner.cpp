#include "harness/diagnose/logs/scanner.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/rank_label.h"
#include "core/secrets/secrets.h"
#include "core/text.h"

namespace stressrig {
namespace {

constexpr size_t kMaxMatches = 20'000;
constexpr size_t kMaxPeers = 64;
constexpr int kMaxRanks = 1 << 17;
constexpr size_t kLinesKept = 2;
constexpr size_t kMaxQuoteLength = 400;
/// An error counts as survived once the progress lines after it score kEnoughProgress. A line from
/// the same rank scores kOwnProgress, so 3 suffice. A line scores 1 if either rank is unknown,
/// because other ranks print a few more lines before they notice a failure.
constexpr int kEnoughProgress = 21;
constexpr int kOwnProgress = 7;
/// Stop looking for progress this many lines after an error. No shutdown prints more.
constexpr int64_t kMaxLinesAfterError = 100'000;
constexpr int64_t kContextLines = 2;
constexpr int64_t kMaxTracebackLines = 300;
constexpr int64_t kMaxBufferedLines = 1000;

std::optional<int> rank_in(std::string_view digits) {
  int rank = 0;
  const bool read =
      std::from_chars(digits.data(), digits.data() + digits.size(), rank).ec == std::errc();
  return read && rank >= 0 && rank < kMaxRanks ? std::optional(rank) : std::nullopt;
}

std::optional<int> rank_in(const std::map<std::string, std::string>& groups, const char* name) {
  const auto found = groups.find(name);
  return found != groups.end() ? rank_in(found->second) : std::nullopt;
}

/// As `srun --label` writes it: " 3: ".
std::optional<int> numbered(std::string_view line) {
  size_t at = 0;
  while (at < line.size() && at < 5 && line[at] == ' ') ++at;
  const size_t start = at;
  while (at < line.size() && line[at] >= '0' && line[at] <= '9') ++at;
  return at > start && line.substr(at).starts_with(": ") ? rank_in(line.substr(start))
                                                         : std::nullopt;
}

/// The member `rank` or `global_rank` of a line of JSON.
std::optional<int> rank_in_json(std::string_view line) {
  if (!line.starts_with('{')) return std::nullopt;
  for (const std::string_view key : {R"("global_rank":)", R"("rank":)"}) {
    if (const size_t at = line.find(key); at != std::string_view::npos) {
      return rank_in(
          line.substr(std::min(line.find_first_not_of(" \"", at + key.size()), line.size())));
    }
  }
  return std::nullopt;
}

std::optional<int> rank_by(const RE2& pattern, std::string_view text) {
  std::string digits;
  return RE2::PartialMatch({text.data(), text.size()}, pattern, &digits) ? rank_in(digits)
                                                                         : std::nullopt;
}

std::map<std::string, std::string> groups_of(const RE2& pattern, std::string_view line) {
  std::map<std::string, std::string> groups;
  if (pattern.NamedCapturingGroups().empty()) return groups;
  std::vector<re2::StringPiece> found(static_cast<size_t>(pattern.NumberOfCapturingGroups()) + 1);
  pattern.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, found.data(),
                static_cast<int>(found.size()));
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
    const re2::StringPiece text = found[static_cast<size_t>(index)];
    if (text.empty()) continue;
    groups[name.substr(0, name.find_first_of("0123456789"))] =
        printable({text.data(), text.size()}, 100);
  }
  return groups;
}

/// Trims a long line to the part around its match. Secrets are redacted first, because trimming
/// could separate a secret from the key that identifies it.
std::string excerpt(const RE2& pattern, std::string_view line) {
  const std::string shown = hidden(line);
  re2::StringPiece found;
  if (shown.size() > kMaxQuoteLength &&
      pattern.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, &found, 1)) {
    const std::string_view before = line.substr(0, static_cast<size_t>(found.data() - line.data()));
    if (const size_t at = std::min(hidden(before).size(), shown.size()); at > kMaxQuoteLength / 2) {
      return "..." + printable(shown.substr(at - (kMaxQuoteLength / 4)), kMaxQuoteLength);
    }
  }
  return printable(trim(shown), kMaxQuoteLength);
}

bool is_only_a_warning(std::string_view line) {
  static const RE2 level(R"(\bWARNING\b|[Ww]arning: )", pattern_options());
  static const RE2 carries_on(
      R"((?i)\b(re)?trying\b|will retry|\bignoring\b|\bskipping\b|falling back)",
      pattern_options());
  static const RE2 exception(R"(^(\S*\d\S* +){0,3}[\w.]*(Error|Exception): )", pattern_options());
  const auto has = [&](const RE2& pattern) {
    return RE2::PartialMatch({line.data(), line.size()}, pattern);
  };
  return has(level) || (has(carries_on) && !has(exception));
}

bool shows_completion(std::string_view line) {
  static const RE2 pattern(
      R"((?i)\btraining (is )?(finished|completed?|done)\b|\bfinished training\b)",
      pattern_options());
  return RE2::PartialMatch({line.data(), line.size()}, pattern);
}

bool shows_progress(std::string_view line) {
  static const RE2 pattern(
      R"((?i)\b(epoch|step|iter|iteration|batch|loss)\b[ =:"'\[(]{1,4}\d|\d ?(it/s|s/it|ms/step))",
      pattern_options());
  return RE2::PartialMatch({line.data(), line.size()}, pattern);
}

bool is_complaint(const Signature& signature) {
  return signature.shows == Shows::consequence && !signature.causes.empty();
}

}  // namespace

Scanner::Scanner(const Signatures& signatures) : signatures_(&signatures), filter_(signatures) {}

void Scanner::begin_file(const std::string& name) {
  // The second form is that of torchrun's --log-dir.
  static const RE2 by_name(R"((?i)rank[-_.]?(\d+)[^/]*(/[^/]*)?$)", pattern_options());
  static const RE2 by_folder(R"(attempt_\d+/(\d+)/[^/]*$)", pattern_options());
  end_file();
  file_ = {.name = name, .rank = rank_by(by_name, name)};
  if (!file_.rank) file_.rank = rank_by(by_folder, name);
  if (file_.rank) scan_.ranks.insert(*file_.rank);
}

void Scanner::end_file() {
  if (!file_.last_error || lines_ - file_.last_error->second > kMaxBufferedLines) return;
  Match& match = matches_.at(file_.last_error->first);
  if (match.survived) match.may_be_survived = true;
  match.survived = false;
}

Scanner::LogOrigin Scanner::speaker_of(std::string_view line, int64_t number) {
  const auto rank = rank_label(line);
  const auto task = numbered(line);
  LogOrigin origin{rank ? rank : rank_in_json(line)};
  if (rank && *rank < kMaxRanks && rank != std::exchange(last_seen_, rank)) {
    scan_.ranks.insert(*rank);
  }
  if (rank && task && rank != task) tasks_are_launchers_ = true;
  if (task && !rank) {
    numbered_.insert(*task);
    origin = {task, RankSource::task};
  }
  file_.has_labels = file_.has_labels || origin.rank.has_value();
  if (!origin.rank && file_.labelled_line == number) origin = file_.label;
  file_.labelled_line = number;
  file_.label = origin;
  return origin.rank ? origin : LogOrigin{file_.rank};
}

void Scanner::take(std::string_view line, int64_t number) {
  ++lines_;
  const LogOrigin origin = speaker_of(line, number);
  std::vector<const Signature*> matching;
  if (filter_.may_match(line)) matching = signatures_->matching(line);
  std::erase_if(matching, [&](const Signature* signature) {
    return signature->after && std::ranges::none_of(file_.before, [&](const std::string& earlier) {
             return RE2::PartialMatch(earlier, *signature->after);
           });
  });
  file_.before[static_cast<size_t>(lines_) % file_.before.size()] = line.substr(0, kMaxQuoteLength);
  if (matching.empty() || matching.front()->shows == Shows::nothing) {
    if (!file_.pending.empty()) look_for_progress(line, origin.rank);
    return;
  }
  const Signature& signature = *matching.front();
  const Groups groups = groups_of(*signature.pattern, line);
  if (signature.shows == Shows::context) return take_context(groups, number);
  numbers_are_ranks_ = numbers_are_ranks_ || origin.source == RankSource::task;
  take_match(signature, groups, line, number, origin);
}

void Scanner::take_context(const Groups& groups, int64_t number) {
  const int world =
      std::max(rank_in(groups, "world").value_or(0), rank_in(groups, "peers").value_or(-1) + 1);
  for (int rank = world - 1; rank >= 0 && std::ssize(scan_.ranks) < world; --rank) {
    scan_.ranks.insert(rank);
  }
  if (number > file_.context_until) file_.context.clear();
  for (const auto& [name, text] : groups) file_.context[name] = text;
  if (groups.contains("rank")) tasks_are_launchers_ = true;
  file_.context_until =
      groups.contains("rank") || groups.contains("node") ? number + kContextLines : 0;
  if (groups.contains("reported_rank")) file_.context_until = number + kMaxTracebackLines;
}

bool Scanner::has_complained(std::optional<int> rank) const {
  return std::ranges::any_of(file_.complaints, [&](const Key& key) {
    return key.second == rank && !matches_.at(key).survived;
  });
}

bool Scanner::is_reaction(const Signature& signature, const Groups& groups,
                          std::optional<int> rank) const {
  if (signature.shows != Shows::hint) return false;
  const auto may_be = [&](Cause cause) { return std::ranges::count(signature.causes, cause) > 0; };
  if (groups.contains("pid") && file_.ended_pids.contains(groups.at("pid"))) return true;
  if (file_.ending_all && may_be(Cause::process_killed)) return true;
  // Without rank labels, an exception after a lost-peer error is most likely part of the same
  // traceback.
  const bool same_process = rank || signature.causes.front() == Cause::app_error;
  return same_process && has_complained(rank) && signature.symptom != Symptom::worker_died;
}

void Scanner::take_facts(const Signature& signature, Groups facts) {
  if (signature.shows == Shows::cleanup) {
    if (!facts.contains("pid")) file_.ending_all = true;
    if (facts.contains("pid") && file_.ended_pids.size() < kMaxMatches) {
      file_.ended_pids.insert(facts["pid"]);
    }
  }
  if (facts.contains("peer") && scan_.peers.size() < kMaxPeers) {
    std::erase(facts["peer"], ']');
    scan_.peers.insert(hidden(facts["peer"]));
  }
}

void Scanner::take_match(const Signature& signature, const Groups& groups, std::string_view line,
                         int64_t number, LogOrigin origin) {
  Groups facts = groups;
  if (number <= file_.context_until) facts.insert(file_.context.begin(), file_.context.end());
  if (facts.contains("reported_rank") && signature.shows <= Shows::hint) file_.context_until = 0;
  for (const auto& [name, source] :
       {std::pair("task", RankSource::task), std::pair("local_rank", RankSource::local),
        std::pair("reported_rank", RankSource::global), std::pair("rank", RankSource::global)}) {
    if (const auto named = rank_in(facts, name)) origin = {named, source};
  }
  const std::optional<int> rank = origin.rank;
  tasks_are_launchers_ = tasks_are_launchers_ || origin.source == RankSource::local;

  take_facts(signature, facts);

  const Key key{&signature, rank};
  if (matches_.size() >= kMaxMatches && !matches_.contains(key)) return;
  const bool reaction = is_reaction(signature, facts, rank);
  const bool after_an_error = file_.last_error && file_.last_error->first != key &&
                              !matches_.at(file_.last_error->first).survived;
  const bool warning = is_only_a_warning(line);
  Match& match =
      matches_.try_emplace(key, Match{.signature = &signature, .rank = rank, .survived = true})
          .first->second;
  // Repeating an error that was not survived leaves its state unchanged.
  if (match.survived) {
    match.reaction = reaction;
    match.follows_failure = signature.may_follow && after_an_error;
    match.order = order_++;
    match.survived = warning;
  }
  match.rank_source = match.count == 0 ? origin.source : std::min(match.rank_source, origin.source);
  if (facts.contains("node")) match.node = hidden(facts["node"]);
  if (match.lines.size() == kLinesKept) match.lines.pop_back();
  match.lines.push_back({file_.name, number, excerpt(*signature.pattern, line)});
  ++match.count;
  const bool is_cleanup = signature.may_follow && match.reaction;
  if (!warning && !signature.causes.empty() && !match.follows_failure && !is_cleanup) {
    file_.last_error = {key, lines_};
  }
  if (is_complaint(signature)) file_.complaints.insert(key);
  if (!match.survived) file_.pending[key] = {.until = lines_ + kMaxLinesAfterError};
}

void Scanner::look_for_progress(std::string_view line, std::optional<int> rank) {
  if (shows_completion(line)) {
    for (const auto& [key, pending] : std::exchange(file_.pending, {})) {
      // One rank may finish where another has failed.
      if (key.second == rank) matches_.at(key).survived = true;
    }
    file_.last_error.reset();
    return;
  }
  const bool progress = shows_progress(line);
  if (!progress && lines_ % 1024 != 0) return;
  for (auto& [key, pending] : file_.pending) {
    const bool same_rank = key.second == rank && (rank || !file_.has_labels);
    if (progress && (same_rank || !rank || !key.second)) {
      pending.progress += same_rank ? kOwnProgress : 1;
    }
    if (pending.progress >= kEnoughProgress) matches_.at(key).survived = true;
  }
  std::erase_if(file_.pending, [&](const auto& entry) {
    return entry.second.progress >= kEnoughProgress || lines_ > entry.second.until;
  });
  // Training continued, so the launcher was not shutting the job down.
  if (file_.pending.empty()) file_.ending_all = false;
}

Scan Scanner::finish() {
  end_file();
  if (numbers_are_ranks_ && !tasks_are_launchers_ && scan_.ranks.empty()) scan_.ranks = numbered_;
  for (auto& [key, match] : matches_) {
    if (tasks_are_launchers_ && match.rank_source == RankSource::task) match.rank.reset();
    scan_.matches.push_back(std::move(match));
  }
  std::ranges::sort(scan_.matches, {}, &Match::order);
  return std::move(scan_);
}

}  // namespace stressrig
