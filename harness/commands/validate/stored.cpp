#include "harness/commands/validate/stored.h"

#include <set>

#include "harness/record/file_names.h"
#include "harness/record/json_file.h"
#include "harness/record/result_reader.h"

namespace stressrig {
namespace {

/// A node with eight GPUs takes about 64 KiB, and a job has at most 4,096 nodes.
constexpr Bytes kMaxValidationSize = kMiB * 512;

/// Returns nullopt for valid JSON of another kind, unless `must_be_one` is set.
std::optional<Validation> read_validation(const fs::path& file, bool must_be_one) {
  const auto refusal = [&](const std::string& why) {
    return InputError("{} is not a usable result of validate: {}", printable(file.string()), why);
  };
  Json document;
  try {
    document = read_json_file(file, kMaxValidationSize);
  } catch (const InputError& error) {
    throw InputError("{}; it is not a usable result of validate", error.what());
  }
  // `--json` prints such a document when the command's input is rejected.
  if (document.contains("format") && document.contains("error")) {
    throw refusal("it holds the error " + printable(json_text(document["error"]), 200));
  }
  if (!must_be_one && !document.empty() && !document.contains("failed_hosts")) return std::nullopt;
  check_format(document, file);
  auto validation = decode_document<Validation>(document, file);
  if (!must_be_one && document.contains("self_test")) return std::nullopt;
  if (validation.nodes.empty() ||
      std::ranges::count(validation.nodes, "", &CheckedNode::node) > 0) {
    throw refusal("it names no node");
  }
  for (const CheckedLink& link : validation.links) {
    if (link.nodes.size() != 2) throw refusal("a link does not have exactly two nodes");
  }
  return validation;
}

std::vector<StoredValidation> validations_in(const fs::path& path, ResultReader& reader) {
  std::vector<StoredValidation> found;
  for (const fs::path& file : reader.find_documents(path, ResultReader::Depth::any)) {
    reader.try_read(file, [&] {
      if (auto read = read_validation(file, file == path || file.filename() == kValidationFile)) {
        found.push_back({file, std::move(*read)});
      }
    });
  }
  // Ignore earlier merges if there are original results. A merge's verdicts came from comparisons
  // with a different set of peers.
  const auto is_merge = [](const StoredValidation& each) { return !each.validation.level; };
  if (!std::ranges::all_of(found, is_merge)) std::erase_if(found, is_merge);
  return found;
}

}  // namespace

StoredValidations read_validations(const std::vector<std::string>& paths) {
  ResultReader reader;
  std::vector<StoredValidation> results;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::vector<StoredValidation> found = validations_in(path, reader);
    if (found.empty() && !reader.has_unreadable_in(path)) {
      throw InputError("{} holds no result of validate", printable(path));
    }
    for (StoredValidation& each : found) {
      std::error_code is_pipe;
      const fs::path real = fs::canonical(each.file, is_pipe);
      if (is_pipe || seen.insert(real).second) results.push_back(std::move(each));
    }
  }
  if (results.empty()) reader.throw_if_any_unreadable();
  return {std::move(results), reader.unreadable()};
}

}  // namespace stressrig
