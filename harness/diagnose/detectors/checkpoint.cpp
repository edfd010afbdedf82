// A job that reports a damaged checkpoint gets a finding, even if it falls back to an older one.
// The exception is an earlier failed read, after which torch.load reports an intact file as
// damaged.

#include <algorithm>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

bool has_found(const DetectorContext& context, Cause cause) {
  return std::ranges::any_of(context.findings(), [&](const Finding& finding) {
    return finding.cause == cause && finding.rank == context.number() &&
           finding.kind != FindingKind::slow_storage;
  });
}

void detect_bad_checkpoint(const DetectorContext& context) {
  const LogMatch* error = context.fatal_error();
  const bool fatal = error != nullptr;
  const auto& recent = context.rank().recent;
  if (context.event<LogLine>() != nullptr && context.number() && !recent.empty()) {
    error = &recent.back();
  }
  if (error == nullptr || error->symptom != Symptom::bad_checkpoint ||
      has_found(context, Cause::checkpoint_corruption)) {
    return;
  }
  const bool unreadable = has_found(context, Cause::storage_error);
  if (fatal) {
    context.explain_exit(unreadable ? Cause::storage_error : Cause::checkpoint_corruption,
                         " after its rank printed " + quote(error->line));
  } else if (!unreadable) {
    context.raise(Cause::checkpoint_corruption, "the rank printed " + quote(error->line));
  }
}

}  // namespace

DetectorSpec checkpoint_detector() {
  return {"checkpoint",
          "A rank that finds a checkpoint damaged.",
          {Cause::checkpoint_corruption},
          detect_bad_checkpoint};
}

}  // namespace stressrig
