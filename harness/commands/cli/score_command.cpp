#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/secrets/secrets.h"
#include "harness/commands/cli/commands.h"
#include "harness/commands/cli/output.h"
#include "harness/commands/evaluate/score/score_report.h"
#include "harness/diagnose/detectors/catalogue.h"
#include "harness/record/result_reader.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

/// Splits at spaces, as a shell would. Quotes and backslashes group; nothing else is special.
std::vector<std::string> words_of(const std::string& command) {
  std::vector<std::string> words;
  char quote = 0;
  bool in_word = false;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c == '\\' && quote == 0 && i + 1 < command.size() ? command[++i] : c;
    }
  }
  if (quote != 0 || words.empty()) {
    throw InputError("--detector '{}': {}", printable(command, 80),
                     quote != 0 ? "a quote is never closed" : "expected a command");
  }
  return words;
}

Cause cause_of_flag(const char* flag, const std::string& word) {
  if (const auto cause = enum_named<Cause>(word)) return *cause;
  throw InputError("{}: unknown cause '{}'; {}", flag, printable(word, 40),
                   suggest(word, names_of(Cause{})));
}

std::vector<ExternalDetector> detectors_of(const ScoreFlags& flags) {
  std::vector<ExternalDetector> detectors;
  const auto add = [&](const ExternalDetector& detector) {
    if (std::ranges::count(detectors, detector.name, &ExternalDetector::name) == 0) {
      detectors.push_back(detector);
    }
  };
  for (const std::string& command : flags.commands) {
    const std::vector<std::string> words = words_of(command);
    const bool has_folder = words[0].find('/') != std::string::npos;
    if (has_folder ? access(words[0].c_str(), X_OK) != 0 : !find_in_path(words[0])) {
      throw InputError("--detector: cannot run '{}'; name a program, as in 'python3 detector.py'",
                       printable(words[0], 80));
    }
    const bool taken = command == kWholeDiagnosis ||
                       std::ranges::count(detector_specs(), command, &DetectorSpec::name) > 0;
    add({.name = taken ? command + " (command)" : hidden_by_form(command),
         .command = words,
         .timeout = duration_of_flag("--detector-timeout", flags.timeout)});
  }
  for (const std::string& given : flags.patterns) {
    const size_t equals = given.find('=');
    if (equals == std::string::npos) {
      throw InputError("--detector-log: expected CAUSE=PATTERN, such as hang='no heartbeat'");
    }
    const std::string pattern = given.substr(equals + 1);
    if (const RE2 regex(pattern, RE2::Quiet); !regex.ok()) {
      throw InputError("--detector-log: {}", printable(regex.error()));
    }
    add({.name = given,
         .log = pattern,
         .cause = cause_of_flag("--detector-log", given.substr(0, equals))});
  }
  return detectors;
}

/// The detectors to show in detail and to check against the thresholds: those in `names`, or else
/// those in `given`. If both are empty, the diagnosis and the scenarios' own detectors.
std::vector<const Score*> chosen_of(const Scoring& scoring, std::vector<std::string> names,
                                    const std::vector<ExternalDetector>& given) {
  std::vector<std::string> known;
  std::vector<std::string> usual;
  for (const Score& score : scoring.scores()) {
    known.push_back(score.name);
    if (given.empty() ? !score.built_in || score.name == kWholeDiagnosis
                      : std::ranges::count(given, score.name, &ExternalDetector::name) > 0) {
      usual.push_back(score.name);
    }
  }
  if (names.empty()) names = usual;
  std::vector<const Score*> chosen;
  for (const std::string& name : names) {
    const auto score = std::ranges::find(scoring.scores(), name, &Score::name);
    if (score == scoring.scores().end()) {
      throw InputError("--only: no detector is called '{}'; {}", printable(name, 60),
                       printable(suggest(name, known)));
    }
    chosen.push_back(&*score);
  }
  return chosen;
}

}  // namespace

int score_command(const ScoreFlags& flags, bool json) {
  Thresholds thresholds{flags.min_precision, flags.min_recall, flags.min_right_rank,
                        flags.max_false_alarms};
  if (flags.max_latency) thresholds.latency = duration_of_flag("--max-latency", *flags.max_latency);
  std::set<Cause> scope;
  for (const std::string& cause : flags.causes) scope.insert(cause_of_flag("--cause", cause));
  const std::vector<ExternalDetector> given = detectors_of(flags);

  Scoring scoring(given, scope);
  ResultReader reader;
  for (const fs::path& run : reader.find_all_runs(flags.runs)) {
    reader.try_read(run, [&] { scoring.add(StoredRun(run)); });
  }
  if (scoring.runs() == 0 && scoring.left_out().empty()) reader.throw_if_any_unreadable();
  const std::vector<Unreadable>& unreadable = reader.unreadable();
  print_unreadable(unreadable);
  const std::vector<const Score*> chosen = chosen_of(scoring, flags.only, given);
  std::vector<ThresholdCheck> checks;
  for (const Score* score : chosen) {
    std::ranges::copy(check_thresholds(*score, thresholds), std::back_inserter(checks));
  }
  if (json) {
    Json document = score_json(scoring, checks);
    document["unreadable"] = encode(unreadable);
    print_json(document);
  } else {
    print_document(score_text(scoring, chosen, checks, Terminal(STDOUT_FILENO)));
    if (!unreadable.empty()) {
      print_document(fmt::format("\nINCONCLUSIVE: {}\n", unreadable_text(unreadable.size())));
    }
  }
  const auto any = [&](Verdict verdict) {
    return std::ranges::count(checks, verdict, &ThresholdCheck::verdict) > 0;
  };
  if (any(Verdict::fail)) return kExitFail;
  return any(Verdict::inconclusive) || scoring.runs() == 0 || !unreadable.empty()
             ? kExitInconclusive
             : kExitPass;
}

}  // namespace stressrig
