#include "harness/commands/explain/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/rank_list.h"
#include "core/secrets/secrets.h"
#include "core/text.h"
#include "harness/diagnose/replay.h"
#include "harness/diagnose/signatures/symptoms.h"
#include "harness/record/file_names.h"

namespace stressrig {
namespace {

constexpr size_t kMaxEvidence = 4;

bool names_a_cause(const Match& match) {
  return match.signature->shows <= Shows::hint && !match.survived && !match.reaction;
}

bool proves(const Match& match) {
  return names_a_cause(match) && match.signature->shows == Shows::proof && !match.follows_failure &&
         !match.may_be_survived;
}

bool blames_another(const Match& match) {
  return match.signature->shows == Shows::consequence && !match.signature->causes.empty() &&
         !match.survived;
}

void add_secondary(std::vector<SecondaryErrors>& groups, const std::string& why,
                   const Match& match) {
  auto group = std::ranges::find(groups, why, &SecondaryErrors::why);
  if (group == groups.end()) {
    group = groups.insert(group, {.why = why, .first = match.lines.front()});
  }
  group->count += match.count;
  if (!match.rank) return;
  const auto place = std::ranges::lower_bound(group->ranks, *match.rank);
  if (place == group->ranks.end() || *place != *match.rank) group->ranks.insert(place, *match.rank);
}

class Explainer {
 public:
  Explainer(const Scan& scan, const Signatures& signatures)
      : scan_(&scan), signatures_(&signatures) {}

  Explanation explain() {
    result_.peers.assign(scan_->peers.begin(), scan_->peers.end());
    find_silent_ranks();
    const std::vector<const Match*> causal = causal_matches();
    for (const Match* match : causal) {
      suspect(match->signature->causes.front(), *match,
              match->signature->why +
                  (match->may_be_survived
                       ? " Training output follows this error, but it may have been buffered."
                       : ""));
    }
    const bool proven = !causal.empty() && proves(*causal.front());
    result_.certain =
        proven && std::ranges::all_of(causal, [&](const Match* match) {
          return !proves(*match) || match->signature->causes[0] == result_.causes[0].cause;
        });
    if (!proven) add_possibilities(causal);
    if (result_.causes.empty()) add_nothing_found();
    add_secondary_errors(causal);
    return std::move(result_);
  }

 private:
  void find_silent_ranks() {
    std::set<int> complaining;
    for (const Match& match : scan_->matches) {
      if (blames_a_rank(match) && match.rank) complaining.insert(*match.rank);
    }
    if (complaining.empty()) return;
    const std::set<int>& known = scan_->ranks;
    // Ranks are numbered from 0, so every rank up to the highest known one exists.
    const int highest = std::max(*complaining.rbegin(), known.empty() ? 0 : *known.rbegin());
    for (int rank = 0; rank <= highest; ++rank) {
      if (!complaining.contains(rank)) result_.silent_ranks.push_back(rank);
    }
  }

  static bool blames_a_rank(const Match& match) {
    return blames_another(match) && match.signature->symptom &&
           blames_a_peer(*match.signature->symptom);
  }

  /// The matches that name a cause: proofs first, in log order, then hints, in the order of the
  /// signature table.
  std::vector<const Match*> causal_matches() const {
    std::vector<const Match*> causal;
    for (const Match& match : scan_->matches) {
      if (names_a_cause(match)) causal.push_back(&match);
    }
    std::ranges::stable_sort(causal, {}, [](const Match* match) {
      return std::tuple(!proves(*match), match->follows_failure,
                        proves(*match) ? nullptr : match->signature, match->rank_source);
    });
    // A generic exception often only re-raises a known error, so it is dropped if that error is
    // present.
    const std::vector<const Match*> all = causal;
    std::erase_if(causal, [&](const Match* match) {
      return match->signature->causes.front() == Cause::app_error && !proves(*match) &&
             std::ranges::any_of(all, [&](const Match* other) {
               return other->signature->causes.front() != Cause::app_error &&
                      !other->follows_failure &&
                      (other->rank == match->rank || !match->rank || !other->rank);
             });
    });
    return causal;
  }

  CandidateCause& suspect(Cause cause, const Match& match, const std::string& why) {
    auto found = std::ranges::find(result_.causes, cause, &CandidateCause::cause);
    if (found == result_.causes.end()) {
      const CauseNotes notes = signatures_->notes_on(cause);
      const Signature& signature = *match.signature;
      const bool own = cause == signature.causes.front();
      found = result_.causes.insert(
          found, {.cause = cause,
                  .why = why,
                  .confirm = own && signature.confirm ? *signature.confirm : notes.confirm,
                  .scenario = own && signature.scenario ? signature.scenario : notes.scenario});
    }
    // A rank that blames a peer is not the culprit.
    if (!blames_a_rank(match) && match.rank) {
      const auto [source, first] = rank_sources_.try_emplace(cause, match.rank_source);
      if (first || match.rank_source < source->second) {
        found->rank = match.rank;
        source->second = match.rank_source;
      }
    }
    if (!found->node && (found->rank == match.rank || !match.rank)) found->node = match.node;
    for (const LogEvidence& line : match.lines) {
      const bool new_text = std::ranges::count(found->evidence, line.text, &LogEvidence::text) == 0;
      if (new_text && found->evidence.size() < kMaxEvidence) found->evidence.push_back(line);
    }
    return *found;
  }

  std::string describe_peers() const {
    std::string text;
    if (!result_.peers.empty()) {
      text += fmt::format(" The lost peer was at {}.", join_or(result_.peers));
    }
    if (!result_.silent_ranks.empty()) {
      text += fmt::format(" No such error came from {}.", list_ranks(result_.silent_ranks));
    }
    return text;
  }

  void add_possibilities(const std::vector<const Match*>& hints) {
    for (const Match* match : hints) {
      for (const Cause cause : match->signature->causes) {
        if (cause != match->signature->causes.front()) {
          suspect(cause, *match, "The same log lines also fit this cause.");
        }
      }
    }
    if (hints.empty() || hints.front()->follows_failure) add_what_complaints_suggest();
    if (result_.silent_ranks.size() != 1) return;
    for (CandidateCause& each : result_.causes) {
      if (each.cause != Cause::network) {
        each.rank = each.rank.value_or(result_.silent_ranks.front());
      }
    }
  }

  void add_what_complaints_suggest() {
    const auto first = std::ranges::find_if(scan_->matches, blames_another);
    if (first == scan_->matches.end()) return;
    const std::vector<CandidateCause> later = std::exchange(result_.causes, {});
    rank_sources_.clear();
    const Signature& signature = *first->signature;
    const std::string why = signature.why + describe_peers() + " The log does not say why.";
    for (const Match& match : scan_->matches) {
      if (blames_another(match)) suspect(Cause::undetermined, match, why);
    }
    result_.causes[0].scenario = signature.scenario
                                     ? signature.scenario
                                     : signatures_->notes_on(signature.causes[0]).scenario;
    for (const Cause cause : signature.causes) {
      suspect(cause, *first, "This is one possible cause of such a failure.");
    }
    for (const CandidateCause& each : later) {
      std::erase_if(result_.causes,
                    [&](const CandidateCause& guess) { return guess.cause == each.cause; });
      result_.causes.push_back(each);
    }
  }

  void add_nothing_found() {
    result_.causes.push_back(
        {.why = "No line shows a known error that the job did not survive. A process that "
                "is killed, or that hangs, prints nothing.",
         .confirm = signatures_->notes_on(Cause::undetermined).confirm});
  }

  void add_secondary_errors(const std::vector<const Match*>& causal) {
    for (const Match& match : scan_->matches) {
      if (match.survived) {
        add_secondary(result_.survived, match.signature->why, match);
      } else if (match.signature->shows > Shows::hint) {
        add_secondary(result_.consequences, match.signature->why, match);
      } else if (std::ranges::count(causal, &match) == 0) {
        add_secondary(result_.consequences, "It follows from another error.", match);
      }
    }
  }

  const Scan* scan_;
  const Signatures* signatures_;
  Explanation result_;
  std::map<Cause, RankSource> rank_sources_;
};

/// Logs and runs name at most one culprit for each cause.
Explanation with_rank_lists(Explanation explanation) {
  for (CandidateCause& candidate : explanation.causes) {
    if (const auto rank = candidate.rank) candidate.ranks = {*rank};
  }
  return explanation;
}

RunResult result_of(const StoredRun& run) {
  if (auto stored = run.result()) return *stored;
  History history = replay(run.journal());
  history.aborted = "unfinished";
  return describe_job(history, Explain::last_failure);
}

}  // namespace

Explanation explain(const Scan& scan, const Signatures& signatures) {
  return with_rank_lists(Explainer(scan, signatures).explain());
}

Explanation explain(const StoredRun& run, const Signatures& signatures) {
  const RunResult result = result_of(run);
  if (!result.diagnosis) {
    return {
        .causes = {{.why = result.outcome
                               ? fmt::format("The job {}, and nothing was found.",
                                             name_of(*result.outcome))
                               : "The record ends before the job does, and nothing was found."}}};
  }
  const Diagnosis& diagnosis = *result.diagnosis;
  Explanation explanation{.certain = diagnosis.cause != Cause::undetermined};
  CandidateCause& first = explanation.causes.emplace_back(
      CandidateCause{.cause = diagnosis.cause,
                     .rank = diagnosis.rank,
                     .ranks = diagnosis.ranks,
                     .node = diagnosis.node,
                     .why = diagnosis.summary,
                     .confirm = diagnosis.advice,
                     .scenario = signatures.notes_on(diagnosis.cause).scenario});
  for (const std::string& text : diagnosis.evidence) {
    // An older release knew fewer forms.
    first.evidence.push_back({.file = run.dir() / kObservationsFile, .text = hidden_by_form(text)});
  }
  for (const Cause cause : diagnosis.candidates) {
    const CauseNotes notes = signatures.notes_on(cause);
    explanation.causes.push_back({.cause = cause,
                                  .why = "The record does not rule out this cause.",
                                  .confirm = notes.confirm,
                                  .scenario = notes.scenario});
  }
  return with_rank_lists(std::move(explanation));
}

}  // namespace stressrig
