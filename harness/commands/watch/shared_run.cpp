#include "harness/commands/watch/shared_run.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "core/json.h"
#include "harness/record/file_names.h"
#include "harness/record/json_file.h"

namespace stressrig {
namespace {

constexpr const char* kLabelFile = "part.json";
/// This folder has one entry per finished part, so that one listing counts them.
constexpr const char* kDoneFolder = ".done";
constexpr const char* kClaimsFolder = ".claims";

Duration modified_at(const fs::path& file) {
  struct stat info{};
  if (stat(file.c_str(), &info) != 0) throw_errno("cannot read {}", printable(file.string()));
  return std::chrono::seconds(info.st_mtim.tv_sec) + Duration{info.st_mtim.tv_nsec / 1000};
}

}  // namespace

fs::path new_part_folder(const fs::path& run, const PartLabel& label) {
  for (;;) {
    const std::string name =
        fmt::format("{}-{}{}", folder_name(label.node),
                    label.task ? fmt::format("{}-", *label.task) : "", random_name(4));
    if (fs::path dir = run / kPartsFolder / name; make_folder(dir)) return dir;
  }
}

void label_part(const fs::path& part, const PartLabel& label) {
  replace_file(part / kLabelFile, json_text(encode(label), 2) + "\n");
}

void mark_done(const fs::path& part) {
  make_folder(part.parent_path().parent_path() / kDoneFolder / part.filename());
}

std::vector<Part> parts_of(const fs::path& run) {
  std::vector<Part> parts;
  for (const fs::path& dir : list_folder(run / kPartsFolder)) {
    const fs::path file = dir / kLabelFile;
    if (!may_exist(file)) continue;
    const auto label = decode_document<PartLabel>(read_json_file(file, kMiB), file);
    std::error_code ignored;
    parts.push_back({dir, label, label.written_at - modified_at(file),
                     fs::exists(run / kDoneFolder / dir.filename(), ignored)});
  }
  std::ranges::stable_sort(
      parts, {}, [](const Part& part) { return std::pair(part.label.task, part.label.origin); });
  return parts;
}

bool all_done(const fs::path& run, std::optional<int64_t> tasks) {
  const int64_t done = std::ssize(list_folder(run / kDoneFolder));
  return done >= tasks.value_or(1) && done >= std::ssize(list_folder(run / kPartsFolder));
}

bool claim(const fs::path& run, const std::string& duty) {
  return make_folder(run / kClaimsFolder / duty);
}

void release_claim(const fs::path& run, const std::string& duty) {
  std::error_code ignored;
  fs::remove(run / kClaimsFolder / duty, ignored);
}

bool is_claimed(const fs::path& run, const std::string& duty) {
  std::error_code ignored;
  return fs::exists(run / kClaimsFolder / duty, ignored);
}

}  // namespace stressrig
