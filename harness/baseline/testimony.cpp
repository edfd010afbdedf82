#include "harness/baseline/testimony.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "harness/report/wording.h"
#include "harness/signatures/signatures.h"

namespace stressrig {
namespace {

/// By the key of the note, outermost first.
constexpr auto kFrameworks =
    std::to_array<std::pair<const char*, const char*>>({{"lightning", "Lightning"},
                                                        {"transformers", "Transformers"},
                                                        {"keras", "Keras"},
                                                        {"tensorflow", "TensorFlow"},
                                                        {"jax", "JAX"},
                                                        {"pytorch", "PyTorch"}});

std::string stack_in(const std::map<std::string, std::string>& notes) {
  std::vector<std::string> parts;
  for (const auto& [key, name] : kFrameworks) {
    if (notes.contains(key)) parts.push_back(fmt::format("{} {}", name, notes.at(key)));
  }
  if (notes.contains("torch") && !notes.contains("pytorch")) {
    parts.push_back("libtorch " + notes.at("torch"));
  }
  for (const char* key : {"backend", "device"}) {
    if (notes.contains(key)) parts.push_back(notes.at(key));
  }
  return printable(join(parts, ", "), 200);
}

bool tells_of_an_error(const std::string& line) {
  static const Signatures signatures;
  const std::vector<const Signature*> rows = signatures.matching(line);
  return !rows.empty() && rows.front()->shows != Shows::nothing &&
         rows.front()->shows != Shows::context;
}

std::string lasting_part(const std::string& line) {
  static const RE2 label(
      R"(^(\s|\[[^\]]*\]:?|[WEIF]\d{4} [\d:.]+ +\d+ \S+\]|\d{4}-\d\d-\d\d [\d:.]+ [WEIF] \S+\])+)");
  static const RE2 folders(R"((^|[\s'"(=])(/[^\s/'":]+)+/)");
  static const RE2 address(R"(\[?\d+(\.\d+){3}\]?(:\d+)?)");
  static const RE2 number(R"(\b0x[0-9a-f]+|\d{3,})");
  std::string text = line;
  RE2::Replace(&text, label, "");
  text = gist(text);
  RE2::GlobalReplace(&text, folders, R"(\1)");
  RE2::GlobalReplace(&text, address, "ADDRESS");
  RE2::GlobalReplace(&text, number, "N");
  return std::string(trim(text));
}

}  // namespace

Testimony testimony_of(const StoredRun& run, const RunResult& result) {
  std::optional<Duration> onset;
  for (const FaultResult& fault : result.faults) {
    if (fault.fired && fault.onset) onset = std::min(onset.value_or(*fault.onset), *fault.onset);
  }
  Testimony testimony;
  std::map<std::string, std::string> notes;
  run.read_observations([&](const Observation& observation) {
    if (const auto* note = std::get_if<JobNote>(&observation.event)) {
      notes.try_emplace(note->key, note->value);
    }
    if (testimony.message || !result.diagnosis || observation.time < onset.value_or(Duration{})) {
      return;
    }
    const auto* line = std::get_if<LogLine>(&observation.event);
    const auto* quit = std::get_if<Quit>(&observation.event);
    if (line != nullptr && tells_of_an_error(line->text)) {
      testimony.message = lasting_part(line->text);
    }
    if (quit != nullptr && quit->error) testimony.message = lasting_part(*quit->error);
    if (testimony.message && onset) testimony.noticed = observation.time - *onset;
  });
  testimony.stack = stack_in(notes);
  return testimony;
}

}  // namespace stressrig
