#include "harness/report/html/logs.h"

#include <algorithm>
#include <tuple>

#include "core/error.h"
#include "harness/diagnose/detectors/detector.h"
#include "harness/diagnose/signatures/symptoms.h"
#include "harness/record/file_names.h"
#include "harness/report/phrases.h"

namespace stressrig {
namespace {

constexpr size_t kMaxLogs = 12;
constexpr size_t kMaxOpen = 3;
constexpr int64_t kFirstLines = 15;
constexpr size_t kMaxKept = 60;
constexpr size_t kLastLines = 60;
constexpr size_t kMaxLineLength = 1000;

}  // namespace

Logs::Logs(const RunResult& result, fs::path dir) : result_(&result), dir_(std::move(dir)) {
  for (const Finding& finding : result.findings) {
    const size_t start = finding.evidence.find(" \"");
    if (start != std::string::npos) quoted_.insert(finding.evidence.substr(start + 1));
  }
}

Logs::Log& Logs::log_of(const Observation& observation) {
  Log*& log = by_speaker_[{observation.attempt, observation.rank, observation.node}];
  if (log != nullptr) return *log;
  std::error_code ignored;
  const bool own = observation.rank &&
                   fs::exists(dir_ / log_file(observation.attempt, observation.rank, ""), ignored);
  const auto rank = own ? observation.rank : std::nullopt;
  log = &logs_
             .try_emplace(log_file(observation.attempt, rank, observation.node),
                          Log{rank, observation.attempt})
             .first->second;
  if (!result_->nodes.empty()) log->node = observation.node;
  return *log;
}

void Logs::observe(const Observation& observation) {
  const auto* said = std::get_if<LogLine>(&observation.event);
  const auto* gap = std::get_if<Dropped>(&observation.event);
  if (gap != nullptr && gap->what == kDroppedLogLines) log_of(observation).lines += gap->count;
  if (said == nullptr) return;
  Log& log = log_of(observation);
  const auto symptom = symptom_in(said->text, said->before_hiding);
  const bool representative = symptom || (!quoted_.empty() && quoted_.contains(quote(said->text)));
  if (!log.symptom) log.symptom = symptom;
  log.tells = log.tells || representative;
  log.tail.push_back({++log.lines, printable(said->text, kMaxLineLength), representative});
  if (log.tail.size() <= kLastLines) return;
  Line& oldest = log.tail.front();
  if (oldest.number <= kFirstLines || (oldest.representative && log.kept.size() < kMaxKept)) {
    log.kept.push_back(std::move(oldest));
  }
  log.tail.pop_front();
}

std::vector<const Logs::Named*> Logs::by_interest() const {
  const Diagnosis diagnosis = result_->diagnosis.value_or(Diagnosis{});
  std::vector<const Named*> all;
  all.reserve(logs_.size());
  for (const Named& named : logs_) all.push_back(&named);
  std::ranges::sort(all, {}, [](const Named* each) {
    return std::pair(each->second.attempt, each->second.rank);
  });
  std::map<const Named*, int> tiers;
  std::set<std::pair<int, std::optional<Symptom>>> ways;
  for (const Named* named : all) {
    const Log& log = named->second;
    const bool is_culprit = log.attempt == diagnosis.attempt &&
                            (log.rank ? log.rank == diagnosis.rank : log.node == diagnosis.node);
    tiers[named] = is_culprit                                       ? 0
                   : !ways.emplace(log.attempt, log.symptom).second ? 3
                   : log.tells                                      ? 1
                                                                    : 2;
  }
  std::ranges::stable_sort(all, {}, [&](const Named* each) { return tiers.at(each); });
  return all;
}

void Logs::add_log(Element parent, const Named& named, bool open) {
  const auto& [file, log] = named;
  const Element details = parent.add("details");
  if (open) details.set("open", "");
  const Element summary = details.add("summary");
  summary.add("b").text(fmt::format("{}{}, attempt {}", log.rank ? name_rank(log.rank) : "the job",
                                    log.node.empty() ? "" : " on " + log.node, log.attempt));
  summary.add("span", "soft")
      .text(fmt::format(" · {}{} · ", counted(log.lines, "line"),
                        log.symptom ? " · " + name_of(*log.symptom) : ""));
  summary.add("a").set("href", address_of(file)).text("whole file");
  const Element box = details.add("div", "log");
  int64_t last = 0;
  const auto add_line = [&](const Line& line) {
    if (line.number > last + 1) {
      box.add("i", "soft").text(fmt::format("… {} …", counted(line.number - last - 1, "line")));
    }
    box.add(line.representative ? "mark" : "span").text(line.text);
    last = line.number;
  };
  std::ranges::for_each(log.kept, add_line);
  std::ranges::for_each(log.tail, add_line);
}

void Logs::add_to(Element parent) const {
  parent.add("h2").text("Logs");
  const std::vector<const Named*> all = by_interest();
  if (all.empty()) parent.add("p", "soft").text("The job printed nothing.");
  for (size_t i = 0; i < std::min(all.size(), kMaxLogs); ++i) {
    add_log(parent, *all[i], i == 0 || (i < kMaxOpen && all[i]->second.tells));
  }
  if (all.size() > kMaxLogs) {
    parent.add("p", "soft")
        .text(fmt::format("{} more are in the run's folder, under {}/.", all.size() - kMaxLogs,
                          kLogsFolder));
  }
}

}  // namespace stressrig
