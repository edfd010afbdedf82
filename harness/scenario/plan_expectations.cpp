#include "harness/scenario/plan_expectations.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/variables.h"
#include "core/yaml/values.h"
#include "harness/diagnose/detectors/catalogue.h"
#include "harness/scenario/ranks.h"
#include "harness/scenario/resolve.h"

namespace stressrig {
namespace {

std::vector<std::string> detector_names(const Plan& plan) {
  std::vector<std::string> names;
  for (const DetectorSpec& kind : detector_specs()) names.push_back(kind.name);
  for (const ExternalDetector& detector : plan.detectors) names.push_back(detector.name);
  return names;
}

ExternalDetector detector_of(Node& node, const fs::path& folder) {
  ExternalDetector detector{.name = node.at("name").text};
  const auto cause = enum_in<Cause>(node, "cause");
  if ((node.find("command") == nullptr) == (node.find("log") == nullptr)) {
    throw YamlError(node.position, "a detector needs either 'command' or 'log'");
  }
  if (const Node* log = node.find("log")) {
    if (!cause) {
      throw YamlError(node.position,
                      "a 'log' detector needs a 'cause' to report for matching lines");
    }
    if (const Node* cwd = node.find("cwd")) {
      throw YamlError(cwd->key_position, "'cwd' is only valid with 'command'");
    }
    check_pattern(*log, {"rank"});
    detector.log = log->text;
    detector.cause = *cause;
    return detector;
  }
  if (cause) {
    throw YamlError(node.at("cause").key_position,
                    "'cause' is only for a 'log' detector; a command reports its own causes");
  }
  if (node.find("cwd") == nullptr) node.set("cwd", scalar_node(".", node.position)).quoted = true;
  const auto plain = [&](const std::string& text) {
    return expand_variables(text, [&](const std::string&) -> std::string {
      throw YamlError(node.at("cwd").position,
                      "a detector cannot run in the job's work folder; it only gets observations");
    });
  };
  detector.timeout = duration_in(node, "timeout").value_or(detector.timeout);
  detector.cwd = plain(resolve_folder(node.at("cwd"), folder));
  for (const std::string& word : resolve_words(node.at("command"), {})) {
    detector.command.push_back(plain(word));
  }
  return detector;
}

void refuse_if_empty(const Node& node, const char* what) {
  if (node.children.empty()) {
    throw YamlError(node.position, fmt::format("the expectation for this {} is empty", what));
  }
}

FindingExpectation finding_of(const Node& node, bool has_faults, const Plan& plan) {
  refuse_if_empty(node, "finding");
  FindingExpectation wanted{.detector = text_in(node, "detector"),
                            .causes = texts_in(node, "cause"),
                            .ranks = texts_in(node, "rank"),
                            .nodes = texts_in(node, "node"),
                            .process = enum_in<Role>(node, "process"),
                            .within = duration_in(node, "within"),
                            .chain = texts_in(node, "chain")};
  if (const Node* ranks = node.find("rank")) ranks_of(*ranks, plan.ranks);
  if (const Node* nodes = node.find("node")) {
    for (const Node& each : nodes->as_list()) node_index(each, plan.nodes);
  }
  if (wanted.detector) check_detector(node.at("detector"), plan);
  if (wanted.within && !has_faults) {
    throw YamlError(node.at("within").position,
                    "'within' counts from a fault's onset, and there is no fault");
  }
  return wanted;
}

void plan_rank_expectation(const Node& node, Plan& plan) {
  const int rank = existing_rank(node.key, node.key_position, plan.ranks);
  if (plan.expect.ranks.contains(rank)) {
    throw YamlError(node.key_position, fmt::format("rank {} is listed twice", rank));
  }
  refuse_if_empty(node, "rank");
  for (const Node& way : node.as_list()) {
    refuse_if_empty(way, "rank");
    RankExpectation& wanted = plan.expect.ranks[rank].emplace_back(
        RankExpectation{texts_in(way, "signal"), texts_in(way, "exit_code"),
                        texts_in(way, "symptom"), texts_in(way, "steps")});
    if (const auto ended = text_in(way, "ended_by_harness")) {
      wanted.ended_by_harness = *ended == "true";
    }
  }
}

SameResult same_result_of(Node& node, const fs::path& folder) {
  if (node.kind == Node::Kind::scalar) return {.wanted = node.text == "true"};
  const auto has = [&](const char* key) { return node.find(key) != nullptr; };
  if (std::ranges::count_if(std::array{"tolerance", "files", "command"}, has) != 1) {
    throw YamlError(node.position,
                    "same_result takes true, or exactly one of tolerance, files and command");
  }
  SameResult same{.tolerance = parse_real(text_in(node, "tolerance").value_or("0"))};
  for (const char* key : {"cwd", "timeout"}) {
    if (has(key) && !has("command")) {
      throw YamlError(node.at(key).key_position,
                      fmt::format("'{}' is only valid with 'command'", key));
    }
  }
  if (!texts_in(node, "files").empty()) {
    Node& files = node.at("files");
    if (files.kind == Node::Kind::scalar) same.files.push_back(resolve_path(files, folder));
    for (Node& glob : files.children) same.files.push_back(resolve_path(glob, folder));
  }
  if (has("command")) {
    if (!has("cwd")) node.set("cwd", scalar_node(".", node.position)).quoted = true;
    same.cwd = resolve_folder(node.at("cwd"), folder);
    same.command = resolve_words(node.at("command"), {"STRESSRIG_WORK_DIR", kTwinDirVariable});
    same.timeout = duration_in(node, "timeout").value_or(same.timeout);
  }
  return same;
}

}  // namespace

void check_detector(const Node& name, const Plan& plan) {
  const std::vector<std::string> names = detector_names(plan);
  if (std::ranges::count(names, name.text) > 0) return;
  throw YamlError(name.position,
                  fmt::format("detector: unknown value '{}'; {}", printable(name.text, 40),
                              printable(suggest(name.text, names))));
}

void plan_detectors(Node& detectors, const fs::path& folder, Plan& plan, ErrorList& errors) {
  for (Node& node : detectors.children) {
    const Node* name = node.find("name");
    if (name == nullptr) continue;
    if (trim(name->text).empty()) errors.add({name->position, "the name is empty"});
    if (std::ranges::count(detector_names(plan), name->text) > 0 || name->text == kWholeDiagnosis) {
      errors.add({name->position,
                  fmt::format("there is already a detector '{}'", printable(name->text, 40))});
    }
    // Register the name even if the detector is invalid, because other keys may refer to it.
    ExternalDetector& detector = plan.detectors.emplace_back(ExternalDetector{.name = name->text});
    if (!node.incomplete) errors.check([&] { detector = detector_of(node, folder); });
  }
}

void plan_expectations(Node& scenario, const fs::path& folder, Plan& plan, ErrorList& errors) {
  Node* expect = scenario.find("expect");
  if (expect == nullptr) return;
  const auto check = [&](Node* part, const std::function<void(Node&)>& read) {
    if (part != nullptr && !part->incomplete) errors.check([&] { read(*part); });
  };
  const Node* faults = scenario.find("faults");
  const bool has_faults = faults != nullptr && (!faults->children.empty() || faults->incomplete);
  check(expect->find("same_result"),
        [&](Node& same) { plan.expect.same_result = same_result_of(same, folder); });
  check(expect->find("recovery"), [&](const Node& recovery) {
    refuse_if_empty(recovery, "recovery");
    plan.expect.recovery = {texts_in(recovery, "restarts"), integer_in(recovery, "max_restarts"),
                            integer_in(recovery, "max_lost_steps"),
                            duration_in(recovery, "max_downtime")};
  });
  check(expect->find("outcome"),
        [&](const Node&) { plan.expect.outcomes = texts_in(*expect, "outcome"); });
  if (Node* ranks = expect->find("ranks")) {
    for (Node& each : ranks->children) {
      check(&each, [&](const Node& rank) { plan_rank_expectation(rank, plan); });
    }
  }
  check(expect->find("diagnosis"), [&](const Node& diagnosis) {
    plan.expect.no_findings = diagnosis.kind == Node::Kind::scalar;
    if (!plan.expect.no_findings) plan.expect.diagnosis = finding_of(diagnosis, has_faults, plan);
  });
  Node* findings = expect->find("findings");
  if (findings == nullptr) return;
  if (findings->children.empty() && !findings->incomplete) {
    errors.add(
        {findings->key_position,
         "an empty list of findings checks nothing; to expect none, write 'diagnosis: none'"});
  }
  for (Node& each : findings->children) {
    check(&each, [&](const Node& finding) {
      plan.expect.findings.push_back(finding_of(finding, has_faults, plan));
    });
  }
}

}  // namespace stressrig
