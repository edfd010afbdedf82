#include "gpu/health/gpu_health.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace stressrig {
namespace {

struct KnownXid {
  int64_t code;
  bool of_hardware;
  const char* meaning;
};

constexpr auto kXids = std::to_array<KnownXid>({
    {13, false, "an exception in a kernel"},
    {31, false, "a page fault"},
    {43, false, "a program's channel was stopped"},
    {45, false, "a program's work was removed"},
    {48, true, "a double-bit ECC error"},
    {62, true, "its microcontroller halted"},
    {63, false, "a row of its memory is to be remapped"},
    {64, true, "a row of its memory could not be remapped"},
    {74, true, "an NVLink error"},
    {79, true, "it fell off the bus"},
    {92, false, "many single-bit ECC errors"},
    {94, true, "a contained memory error"},
    {95, true, "an uncontained memory error"},
    {119, true, "its GSP timed out"},
    {120, true, "a GSP error"},
    {140, true, "an ECC error that was not recovered from"},
});

const KnownXid* find_xid(const Xid& xid) {
  const auto* found = std::ranges::find(kXids, xid.code, &KnownXid::code);
  return found != kXids.end() ? found : nullptr;
}

}  // namespace

std::vector<std::string> damage_in(const GpuState& gpu) {
  return damage_since({.ecc_uncorrected = 0}, gpu);
}

std::vector<std::string> damage_since(const GpuState& before, const GpuState& now) {
  std::vector<std::string> damage;
  if (now.lost && !before.lost) damage.emplace_back("has fallen off the bus");
  if (before.ecc_uncorrected && now.ecc_uncorrected &&
      now.ecc_uncorrected > before.ecc_uncorrected) {
    damage.push_back(fmt::format("has had {} uncorrected ECC errors",
                                 *now.ecc_uncorrected - *before.ecc_uncorrected));
  }
  if (now.remap_failed && !before.remap_failed) {
    damage.emplace_back("has failed to remap a row of its memory");
  }
  if (before.nvlinks && now.nvlinks && now.nvlinks < before.nvlinks) {
    damage.push_back(fmt::format("has gone from {} NVLinks to {}", *before.nvlinks, *now.nvlinks));
  }
  return damage;
}

std::optional<std::string> slowdown_of(const GpuState& gpu) {
  std::vector<std::string> reasons = gpu.throttled;
  std::erase(reasons, "power_cap");
  if (reasons.empty() || !gpu.clock_mhz || !gpu.max_clock_mhz ||
      *gpu.clock_mhz * 5 > *gpu.max_clock_mhz * 4) {
    return std::nullopt;
  }
  return fmt::format("is throttled ({}) to {} of {} MHz{}", join(reasons, ", "), *gpu.clock_mhz,
                     *gpu.max_clock_mhz,
                     gpu.temperature_c ? fmt::format(", at {} C", *gpu.temperature_c) : "");
}

std::string describe(const Xid& xid) {
  const KnownXid* known = find_xid(xid);
  return fmt::format("has reported Xid {}{}", xid.code,
                     known != nullptr ? fmt::format(": {}", known->meaning) : "");
}

bool is_of_hardware(const Xid& xid) {
  const KnownXid* known = find_xid(xid);
  return known != nullptr && known->of_hardware;
}

}  // namespace stressrig
