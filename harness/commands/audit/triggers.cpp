#include "harness/commands/audit/triggers.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/glob.h"
#include "core/variables.h"

namespace stressrig {
namespace {

/// A glob that finds the operation's file in any run. A temporary name may be random, and any name
/// may hold a date or a pid.
std::string pattern_for(const JobRecording& job, size_t index) {
  const std::string& path = job.operations[index].path;
  const std::string last = final_name_of(job.operations, index);
  const auto common = static_cast<size_t>(std::ranges::mismatch(path, last).in1 - path.begin());
  std::string glob = last == path
                         ? escape_glob(path)
                         : escape_glob(path.substr(0, path.substr(0, common).rfind('/') + 1)) + "*";
  static const RE2 long_number(R"(\d{3,}([-_.:T]\d+)*)");
  RE2::GlobalReplace(&glob, long_number, "*");
  return glob;
}

}  // namespace

Json fault_on_all(const char* kind, Json at) {
  return {{"kind", kind}, {"target", {{"rank", "all"}}}, {"at", std::move(at)}};
}

std::string work_glob(const std::string& pattern) {
  return fmt::format("{}/{}", kWorkDirVariable, escape_variables(pattern));
}

Json trigger_at(const JobRecording& job, size_t index, CallMoment when) {
  const FileOperation& wanted = job.operations[index];
  const auto earlier = std::span(job.operations).first(index + 1);
  const bool has_race = std::ranges::any_of(job.operations, [&](const FileOperation& each) {
    return each.in_background && !each.is_outside() && each.step > 0 && each.rank == wanted.rank;
  });
  FileTrigger trigger{.rank = wanted.rank};
  if (has_race) trigger.path = fmt::format("{}/{}", kWorkDirVariable, pattern_for(job, index));
  const int64_t step = wanted.in_background ? 0 : wanted.step;
  Json file{{"number", std::ranges::count_if(earlier,
                                             [&](const FileOperation& each) {
                                               return each.step >= step && trigger.counts(each);
                                             })},
            {"when", name_of(when)},
            {"rank", wanted.rank ? Json(*wanted.rank) : Json("all")}};
  if (has_race) file["path"] = work_glob(pattern_for(job, index));
  return step > 0 ? Json{{"step", step}, {"file_operation", file}} : Json{{"file_operation", file}};
}

Json trigger_after(const JobRecording& job, size_t save, int64_t delay) {
  if (job.is_side_write(save)) return {{"step", job.write_at(save).step + 1}};
  if (!job.saves[save].in_background) {
    return {{"step", std::max(std::min(job.saves[save].step + 1 + delay, job.step_after(save)),
                              job.saves[save].step + 1)}};
  }
  if (save + 1 == job.saves.size()) return {{"step", job.steps}};
  return trigger_at(job, job.saves[save + 1].operations.front(), CallMoment::before);
}

}  // namespace stressrig
