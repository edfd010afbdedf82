#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "harness/diagnose/detectors/detector.h"

namespace stressrig {
namespace {

/// Parses the size that appears in PyTorch's message where `pattern` has `{}`.
std::optional<Bytes> size_in(const std::string& message, const char* pattern) {
  double number = 0;
  std::string unit;
  if (!RE2::PartialMatch(
          message, fmt::format(fmt::runtime(pattern), R"((\d{1,6}(?:\.\d+)?) (bytes|[KMG]iB))"),
          &number, &unit)) {
    return std::nullopt;
  }
  const Bytes one = unit == "bytes" ? Bytes{1} : parse_size("1" + unit);
  return Bytes{std::llround(number * static_cast<double>(one.count))};
}

class GpuMemoryDetector {
 public:
  void operator()(const DetectorContext& context) {
    if (const auto* gpu = context.event<GpuState>(); gpu != nullptr && gpu->memory) {
      total_ = gpu->memory;
      others_ = gpu->others;
      strangers_ = gpu->strangers.value_or(0);
      // Usage drops to zero when the trainer exits, so keep the last non-zero value.
      if (gpu->own > Bytes{}) own_ = gpu->own;
      if (!first_own_ && context.rank().progress.step > 0) first_own_ = own_;
    }
    const LogMatch* error = context.fatal_error();
    if (error == nullptr || error->symptom != Symptom::device_out_of_memory) return;
    context.explain_exit(Cause::device_oom, fmt::format(" after its rank printed {}{}",
                                                        quote(error->line), reason(error->line)));
  }

 private:
  /// Why the GPU ran out of memory, as a suffix for the evidence. Empty if the data does not show
  /// it.
  std::string reason(const std::string& message) const {
    const auto total = total_ ? total_ : size_in(message, "total capac[a-z]+ of {}");
    if (!total) return "";
    const Bytes much = *total / 4;
    const auto wanted = size_in(message, "Tried to allocate {}");
    const auto free = size_in(message, "of which {} is free");
    const auto tensors = size_in(message, "{} is allocated by PyTorch");
    const auto idle = size_in(message, "{} is reserved by PyTorch but unallocated");
    if (others_ && *others_ >= much) {
      return fmt::format("; a co-tenant: {} held {} of the GPU's {}",
                         strangers_ > 0 ? "processes outside the job" : "other ranks",
                         rounded_text(*others_), rounded_text(*total));
    }
    if (!others_ && free && tensors && idle && *total - *free - *tensors - *idle >= much) {
      return fmt::format("; a co-tenant, or another library: {} of the GPU's {} was not PyTorch's",
                         rounded_text(*total - *free - *tensors - *idle), rounded_text(*total));
    }
    if (wanted && idle && *idle >= std::max(*wanted, *total / 20)) {
      return fmt::format(
          "; fragmentation: {} was reserved but unused when an allocation of {} failed",
          rounded_text(*idle), rounded_text(*wanted));
    }
    if (own_ && first_own_ && *own_ - *first_own_ >= much) {
      return fmt::format("; its own growth: the rank's usage rose from {} to {} of the GPU's {}",
                         rounded_text(*first_own_), rounded_text(*own_), rounded_text(*total));
    }
    return others_ || tensors
               ? "; the rank itself needs too much: no other process held much GPU memory"
               : "";
  }

  std::optional<Bytes> total_;
  std::optional<Bytes> others_;
  std::optional<Bytes> own_;
  /// The rank's GPU memory after its first step.
  std::optional<Bytes> first_own_;
  int64_t strangers_ = 0;
};

}  // namespace

DetectorSpec gpu_memory_detector() {
  return {"gpu_memory",
          "A trainer that runs out of GPU memory because of growth, a co-tenant or fragmentation.",
          {Cause::device_oom},
          GpuMemoryDetector()};
}

}  // namespace stressrig
