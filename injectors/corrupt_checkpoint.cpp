// This is the only fault that modifies files. It only touches files that are inside the work folder
// and have no other hard link.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "core/error.h"
#include "core/glob.h"
#include "core/hash.h"
#include "injectors/file_fault.h"

namespace stressrig {
namespace {

constexpr std::string_view kBuiltIn = "${STRESSRIG_WORK_DIR}/checkpoints/*";

/// The files that may be damaged, newest first.
std::vector<fs::path> candidates(const Injection& injection) {
  const fs::path& work = injection.site.work_dir;
  std::string glob = injection.param("path");
  const std::string own = fmt::format("checkpoints/rank-{}", injection.target->number());
  std::error_code ignored;
  if (glob == kBuiltIn && fs::is_directory(work / own, ignored)) {
    glob = fmt::format("{}/{}/*", kWorkDirVariable, own);
  }
  std::vector<std::pair<fs::file_time_type, fs::path>> found;
  for (const fs::path& path : files_matching(glob, work)) {
    // A symlink or hard link may point to the user's own data.
    if (fs::canonical(path, ignored).string().starts_with((work / "").string()) &&
        fs::hard_link_count(path, ignored) == 1 && fs::file_size(path, ignored) > 0) {
      found.emplace_back(fs::last_write_time(path, ignored), path);
    }
  }
  std::ranges::sort(found, std::greater());
  std::vector<fs::path> files;
  files.reserve(found.size());
  for (const auto& [time, path] : found) files.push_back(path);
  return files;
}

/// Returns a description of the damage. The damage starts in the middle half of the file, because
/// headers and indexes are at the ends.
std::string damage(const fs::path& path, const std::string& mode, uint64_t hash) {
  const Fd file = open_file(path, O_RDWR | O_NOFOLLOW);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  const off_t quarter = size / 4;
  if (mode == "truncate") {
    if (ftruncate(file.get(), size / 2) != 0) throw_errno("cannot truncate {}", path.string());
    return fmt::format("cut {} bytes to {}", size, size / 2);
  }
  if (mode == "zero") {
    // Imitates a crash in which the file's length reached the disk before its data.
    if (ftruncate(file.get(), quarter) != 0 || ftruncate(file.get(), size) != 0) {
      throw_errno("cannot zero {}", path.string());
    }
    return fmt::format("zeroed all from byte {}", quarter);
  }
  const off_t at =
      quarter + static_cast<off_t>((hash / 8) % static_cast<uint64_t>(size - (2 * quarter)));
  unsigned char byte = 0;
  const bool read = pread(file.get(), &byte, 1, at) == 1;
  byte ^= static_cast<unsigned char>(1U << (hash % 8));
  if (!read || pwrite(file.get(), &byte, 1, at) != 1) {
    throw_errno("cannot change {}", path.string());
  }
  return fmt::format("flipped a bit of byte {}", at);
}

class CorruptCheckpoint : public Fault {
 public:
  explicit CorruptCheckpoint(const Injection& injection) {
    const std::vector<fs::path> files = candidates(injection);
    if (files.empty()) throw Error("no file matches {} yet", printable(injection.param("path")));
    int64_t hits = 0;
    for (const fs::path& path : files) {
      const std::string name = path.lexically_relative(injection.site.work_dir);
      const uint64_t hash = stable_hash(name, injection.seed);
      if (static_cast<double>(hash >> 11) * 0x1p-53 >= parse_real(injection.param("probability"))) {
        continue;
      }
      const std::string description =
          damage(path, injection.param("mode"), stable_hash("where", hash));
      if (++hits == 1) evidence_ = fmt::format("{} in {}", description, name);
      if (hits == parse_integer(injection.param("count"))) break;
    }
    if (evidence_ && hits > 1) *evidence_ += fmt::format(", and damaged {} more", hits - 1);
  }

  Effect poll() override { return {.evidence = evidence_}; }

 private:
  std::optional<std::string> evidence_;
};

std::optional<ValidationError> check_corrupt_checkpoint(const PlannedFault& fault) {
  if (!fault.params.at("path").starts_with(kWorkDirVariable)) {
    return ValidationError{
        "path", fmt::format("this fault really damages files, so the path must start with {}/",
                            kWorkDirVariable)};
  }
  if (fault.at.from_start() && fault.at.attempt.value_or(1) == 1) {
    return ValidationError{"kind", "no checkpoint exists at the start; give the fault an 'at'"};
  }
  return std::nullopt;
}

}  // namespace

FaultKind corrupt_checkpoint_kind() {
  return {
      .name = "corrupt_checkpoint",
      .summary = "Damages the latest checkpoint on disk. Takes effect when the job next loads it.",
      .params = {{.name = "mode",
                  .type = ParamType::word,
                  .help = "Flip one bit, zero most of the file, or cut it in half.",
                  .fallback = "flip",
                  .words = {"flip", "zero", "truncate"}},
                 {"path", ParamType::path,
                  "A glob in the work folder. The default is the target's built-in checkpoints.",
                  std::string(kBuiltIn)},
                 {.name = "probability",
                  .type = ParamType::real,
                  .help = "The probability that each file is damaged.",
                  .fallback = "1",
                  .max = 1},
                 {.name = "count",
                  .type = ParamType::integer,
                  .help = "How many files, latest first.",
                  .fallback = "1",
                  .min = 1}},
      .roles = {Role::trainer},
      .causes = {Cause::checkpoint_corruption},
      .effects = {Cause::app_error, Cause::numeric, Cause::silent_corruption},
      .blind_spot =
          [](const DetectionSetup&) {
            return std::optional(BlindSpot{"something else must first make the job load the file"});
          },
      .momentary = true,
      .needs_checkpoints = true,
      .check = check_corrupt_checkpoint,
      .mechanism = [](const HostFeatures&, Role) { return Mechanism{"file"}; },
      .inject = make_fault<CorruptCheckpoint>,
  };
}

}  // namespace stressrig
