#include "harness/commands/run/judge/expectations.h"

#include <fmt/format.h>

#include <algorithm>

namespace stressrig {
namespace {

using Words = std::vector<std::string>;

bool all_ok(const std::vector<Check>& checks) {
  return std::ranges::all_of(checks, &Check::ok);
}

/// The check passes if any of the `actual` words is among the `wanted` ones.
Check any_of(std::string expect, const Words& wanted, const Words& actual) {
  const bool ok = std::ranges::find_first_of(actual, wanted) != actual.end();
  return {std::move(expect), join_or(wanted), join(actual, ", "), ok};
}

std::vector<Check> check_way(const RankExpectation& wanted, const RankResult& rank) {
  std::vector<Check> checks;
  const auto check = [&](const char* key, const Words& alternatives, const Words& actual) {
    if (!alternatives.empty()) {
      checks.push_back(any_of(fmt::format("ranks.{}.{}", rank.rank, key), alternatives, actual));
    }
  };
  // The harness's own SIGKILL must not satisfy a scenario that expects SIGKILL.
  const bool unasked_end = rank.ended_by_harness && wanted.ended_by_harness != true;
  const std::string other_end =
      unasked_end ? "none: the harness ended it" : "none: it " + rank.status.describe();
  check("signal", wanted.signals,
        {rank.status.signal && !unasked_end ? signal_name(*rank.status.signal) : other_end});
  check("exit_code", wanted.exit_codes,
        {rank.status.code && !unasked_end ? std::to_string(*rank.status.code) : other_end});
  check("symptom", wanted.symptoms,
        rank.symptoms.empty() ? Words{"none"} : name_each(rank.symptoms));
  check("steps", wanted.steps, {std::to_string(rank.steps)});
  if (wanted.ended_by_harness) {
    check("ended_by_harness", {fmt::format("{}", *wanted.ended_by_harness)},
          {fmt::format("{}", rank.ended_by_harness)});
  }
  return checks;
}

/// Returns the checks of the first alternative that passes, or else of the one with the fewest
/// failed checks.
std::vector<Check> check_rank(const std::vector<RankExpectation>& ways, const RankResult& rank) {
  std::vector<std::vector<Check>> tried;
  tried.reserve(ways.size());
  for (const RankExpectation& way : ways) tried.push_back(check_way(way, rank));
  return std::ranges::min(tried, {}, [](const std::vector<Check>& checks) {
    return std::ranges::count(checks, false, &Check::ok);
  });
}

/// The fields that a finding and a diagnosis have in common.
struct Claim {
  std::optional<std::string> detector;
  std::optional<Cause> cause;
  std::optional<int> rank;
  std::optional<Role> process;
  std::optional<Duration> latency;
  std::vector<Cause> chain;
  Words node;
};

/// Returns a node's index and its name, since an expectation may use either.
Words words_for_node(const std::optional<std::string>& node, const Plan& plan) {
  if (!node) return {"none"};
  const auto found = std::ranges::find(plan.node_names, *node);
  return {std::to_string(found - plan.node_names.begin()), *node};
}

std::vector<Check> check_claim(const std::string& prefix, const FindingExpectation& wanted,
                               const Claim& claim) {
  std::vector<Check> checks;
  const auto same = [&](const char* key, const auto& want, const auto& got, const auto& spell) {
    if (want) {
      checks.push_back({prefix + key, spell(*want), got ? spell(*got) : "none", want == got});
    }
  };
  const auto named = [](auto value) { return name_of(value); };
  same("detector", wanted.detector, claim.detector, [](const std::string& name) { return name; });
  if (!wanted.causes.empty()) {
    checks.push_back(
        any_of(prefix + "cause", wanted.causes, {claim.cause ? name_of(*claim.cause) : "none"}));
  }
  if (!wanted.ranks.empty()) {
    checks.push_back(
        any_of(prefix + "rank", wanted.ranks, {claim.rank ? std::to_string(*claim.rank) : "none"}));
  }
  if (!wanted.nodes.empty()) checks.push_back(any_of(prefix + "node", wanted.nodes, claim.node));
  same("process", wanted.process, claim.process, named);
  if (!wanted.chain.empty()) {
    const Words chain = name_each(claim.chain);
    checks.push_back({prefix + "chain", join(wanted.chain, " > "),
                      chain.empty() ? "none" : join(chain, " > "), chain == wanted.chain});
  }
  if (wanted.within) {
    checks.push_back({prefix + "within", exact_text(*wanted.within),
                      claim.latency ? exact_text(*claim.latency) : "none",
                      claim.latency && *claim.latency <= *wanted.within});
  }
  return checks;
}

Claim claim_of(const std::optional<Diagnosis>& diagnosis, const Plan& plan) {
  if (!diagnosis) return {.node = {"none"}};
  return {std::nullopt,
          diagnosis->cause,
          diagnosis->rank,
          diagnosis->process,
          diagnosis->latency,
          diagnosis->chain,
          words_for_node(diagnosis->node, plan)};
}

std::string list_findings(const RunResult& result, bool with_latency = false) {
  Words each;
  for (const Finding& finding : result.findings) {
    const auto latency = latency_of(finding.time, finding.rank, result.faults);
    each.push_back(fmt::format("{} on {} by {}{}", name_of(finding.cause), name_subject(finding),
                               finding.detector,
                               !with_latency ? ""
                               : latency     ? " after " + exact_text(*latency)
                                             : " before any fault"));
  }
  return each.empty() ? "none" : join(each, "; ");
}

Check check_finding(size_t index, const Plan& plan, const RunResult& result) {
  const FindingExpectation& wanted = plan.expect.findings[index];
  Words parts;
  for (const Check& part : check_claim("", wanted, {})) {
    parts.push_back(part.expect + " " + part.wanted);
  }
  const bool made = std::ranges::any_of(result.findings, [&](const Finding& finding) {
    return all_ok(check_claim(
        "", wanted,
        {finding.detector,
         finding.cause,
         finding.rank,
         finding.process,
         latency_of(finding.time, finding.rank, result.faults),
         {},
         words_for_node(plan.node_names.size() == 1 ? plan.node_names.front() : finding.node,
                        plan)}));
  });
  return {fmt::format("findings.{}", index), join(parts, ", "),
          list_findings(result, wanted.within.has_value()), made};
}

/// If the job completed, a value that could not be measured gives no check. `judge` then makes the
/// run inconclusive.
std::vector<Check> check_recovery(const Expectations& expect, const RunResult& result) {
  const Recovery actual = result.recovery.value_or(Recovery{});
  const RecoveryExpectation wanted = expect.recovery.value_or(RecoveryExpectation{});
  std::vector<Check> checks;
  const auto add = [&](const char* key, const std::string& want, const auto& got,
                       const auto& check) {
    if (got) {
      const auto [text, ok] = check(*got);
      checks.push_back({key, want, text, ok});
    } else if (!result.completed()) {
      checks.push_back({key, want, "none: the job did not complete", false});
    }
  };
  if (const auto& same = expect.same_result) {
    add("same_result", fmt::format("{}", same->wanted), actual.same_result, [&](bool got) {
      return std::pair(fmt::format("{}: {}", got, actual.comparison.value_or("")),
                       got == same->wanted);
    });
  }
  const std::string restarts = std::to_string(actual.restarts);
  if (!wanted.restarts.empty()) {
    checks.push_back(any_of("recovery.restarts", wanted.restarts, {restarts}));
  }
  if (const auto most = wanted.max_restarts) {
    checks.push_back(
        {"recovery.max_restarts", std::to_string(*most), restarts, actual.restarts <= *most});
  }
  if (wanted.max_lost_steps) {
    const int64_t most = *wanted.max_lost_steps;
    add("recovery.max_lost_steps", std::to_string(most), actual.lost_steps, [&](int64_t lost) {
      return std::pair(lost < 0
                           ? fmt::format("{}: it took fewer steps than an undisturbed run", lost)
                           : std::to_string(lost),
                       lost >= 0 && lost <= most);
    });
  }
  if (wanted.max_downtime) {
    const Duration most = *wanted.max_downtime;
    add("recovery.max_downtime", exact_text(most), actual.downtime,
        [&](Duration time) { return std::pair(rounded_text(time), time <= most); });
  }
  return checks;
}

}  // namespace

std::optional<Duration> latency_of(Duration found_at, std::optional<int> rank,
                                   const std::vector<FaultResult>& faults) {
  std::optional<std::pair<bool, Duration>> best;
  for (const FaultResult& fault : faults) {
    if (!fault.fired || !fault.onset || *fault.onset > found_at) continue;
    best = std::max(best, std::optional(std::pair(fault.rank == rank, *fault.onset)));
  }
  return best ? std::optional(found_at - best->second) : std::nullopt;
}

std::vector<Check> check_expectations(const Plan& plan, const RunResult& result) {
  const Expectations& expect = plan.expect;
  std::vector<Check> checks;
  const auto add = [&](const std::vector<Check>& more) {
    checks.insert(checks.end(), more.begin(), more.end());
  };

  const bool must_complete = plan.faults.empty() && expect.empty();
  const Words outcomes = must_complete ? Words{name_of(Outcome::completed)} : expect.outcomes;
  if (!outcomes.empty()) {
    checks.push_back(
        any_of("outcome", outcomes, {result.outcome ? name_of(*result.outcome) : "none"}));
  }
  for (const auto& [rank, ways] : expect.ranks) {
    add(check_rank(ways, *std::ranges::find(result.ranks, rank, &RankResult::rank)));
  }
  if (expect.no_findings) {
    const std::string found = result.findings.empty() && result.diagnosis
                                  ? name_of(result.diagnosis->cause)
                                  : list_findings(result);
    checks.push_back({"diagnosis", "none", found, !result.diagnosis && result.findings.empty()});
  }
  if (expect.diagnosis) {
    add(check_claim("diagnosis.", *expect.diagnosis, claim_of(result.diagnosis, plan)));
  }
  for (size_t i = 0; i < expect.findings.size(); ++i) {
    checks.push_back(check_finding(i, plan, result));
  }
  add(check_recovery(expect, result));
  return checks;
}

}  // namespace stressrig
