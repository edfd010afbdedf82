#include "harness/commands/run/judge/outputs.h"

#include <fstream>

#include "core/error.h"
#include "core/glob.h"
#include "core/hash.h"
#include "core/secrets/secrets.h"
#include "core/spawn.h"
#include "core/variables.h"
#include "harness/commands/run/judge/weights.h"

namespace stressrig {
namespace {

uint64_t digest_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string piece(size_t{1} << 20, '\0');
  uint64_t digest = 0;
  while (file) {
    file.read(piece.data(), std::ssize(piece));
    digest = stable_hash({piece.data(), static_cast<size_t>(file.gcount())}, digest);
  }
  if (!file.eof()) throw_errno("cannot read {}", printable(path.string()));
  return digest;
}

std::string last_line_of(const Captured& answer) {
  const std::string_view said = trim(trim(answer.errors).empty() ? answer.output : answer.errors);
  return said.empty() ? ""
                      : fmt::format(" after printing \"{}\"",
                                    printable(hidden(said.substr(said.rfind('\n') + 1)), 300));
}

}  // namespace

Outputs::Outputs(const SameResult& how, fs::path folder) : how_(&how), folder_(std::move(folder)) {
  fs::create_directory(folder_);
  for (const std::string& glob : how.files) {
    for (const fs::path& path : files_matching(glob, folder_ / kKeptWork)) {
      stale_[path] = fs::last_write_time(path);
    }
  }
}

void Outputs::collect() {
  const fs::path work = folder_ / kKeptWork;
  for (const std::string& glob : how_->files) {
    bool matched = false;
    for (const fs::path& path : files_matching(glob, work)) {
      if (stale_.contains(path) && stale_.at(path) == fs::last_write_time(path)) continue;
      digests_[glob.starts_with(kWorkDirVariable) ? path.lexically_relative(work) : path] =
          digest_of(path);
      matched = true;
    }
    if (!matched) unmatched_ = unmatched_.value_or(glob);
  }
}

Comparison Outputs::compare_files(const Outputs& other) const {
  if (const auto& glob = other.unmatched_) {
    return {.text = fmt::format(
                "the twin wrote no file that matches {}{}", printable(*glob),
                glob->starts_with(kWorkDirVariable)
                    ? ""
                    : fmt::format("; for a file in the work folder, start the pattern with {}/",
                                  kWorkDirVariable))};
  }
  for (const auto& [name, digest] : other.digests_) {
    if (!digests_.contains(name)) return {false, fmt::format("{} is missing", printable(name))};
    if (digests_.at(name) != digest) return {false, fmt::format("{} differs", printable(name))};
  }
  for (const auto& [name, digest] : digests_) {
    if (!other.digests_.contains(name)) {
      return {false, fmt::format("the twin has no {}", printable(name))};
    }
  }
  return {true, digests_.size() == 1
                    ? fmt::format("{} is equal", printable(digests_.begin()->first))
                    : fmt::format("all {} files are equal", digests_.size())};
}

Comparison Outputs::ask_command(const Outputs& other) const {
  Command command{.env = {{"STRESSRIG_WORK_DIR", folder_ / kKeptWork},
                          {kTwinDirVariable, other.folder_ / kKeptWork}}};
  const auto value_of = [&](const std::string& name) { return command.env.at(name); };
  command.cwd = expand_variables(how_->cwd, value_of);
  for (const std::string& word : how_->command) {
    command.argv.push_back(expand_variables(word, value_of));
  }
  secrets().learn_words(command.argv);
  try {
    const Captured answer = capture(command, how_->timeout);
    const std::string text =
        "the comparison command " + answer.status.describe() + last_line_of(answer);
    const int code = answer.status.code.value_or(-1);
    return {code == 0 || code == 1 ? std::optional(code == 0) : std::nullopt, text};
  } catch (const Error& error) {
    return {.text = fmt::format("the comparison command gave no result: {}", error.what())};
  }
}

Comparison Outputs::compare_with(const Outputs& other) const {
  if (how_->by_weights()) return compare_weights(folder_, other.folder_, how_->tolerance);
  return how_->files.empty() ? ask_command(other) : compare_files(other);
}

}  // namespace stressrig
