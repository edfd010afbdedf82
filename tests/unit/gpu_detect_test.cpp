// The detectors of GPUs, on made-up observations.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/unit/stream.h"

namespace stressrig::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

std::string evidence_for(const char* wanted, const char* tensors, const char* idle) {
  Analysis analysis;
  Stream stream(analysis);
  stream.says(0, fmt::format("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {}. "
                             "GPU 0 has a total capacity of 79.15 GiB of which 1.20 GiB is free. "
                             "Of the allocated memory {} is allocated by PyTorch, and {} is "
                             "reserved by PyTorch but unallocated.",
                             wanted, tensors, idle));
  stream.exits(0, 1);
  return analysis.findings().at(0).evidence;
}

TEST(GpuMemory, PyTorchsMessageAloneTellsTheThreeApart) {
  EXPECT_THAT(evidence_for("2.00 GiB", "50.00 GiB", "27.00 GiB"), HasSubstr("; fragmentation"));
  EXPECT_THAT(evidence_for("2.00 GiB", "10.00 GiB", "20.00 MiB"), HasSubstr("; a co-tenant"));
  EXPECT_THAT(evidence_for("2.00 GiB", "77.00 GiB", "20.00 MiB"),
              HasSubstr("; the rank itself needs too much"));
}

std::vector<Finding> findings_in(const GpuState& gpu, int milliseconds) {
  Analysis analysis;
  Stream stream(analysis);
  for (int i = 0; i < milliseconds; ++i) stream.add(0, gpu);
  return analysis.findings();
}

TEST(GpuThrottling, IsAFindingOnlyIfItLastsAndIsNoPowerCap) {
  GpuState gpu{.uuid = "GPU-1", .clock_mhz = 600, .max_clock_mhz = 1980, .throttled = {"thermal"}};
  ASSERT_THAT(findings_in(gpu, 2500), SizeIs(1));
  EXPECT_THAT(findings_in(gpu, 2500)[0].evidence,
              HasSubstr("throttled (thermal) to 600 of 1980 MHz"));
  EXPECT_THAT(findings_in(gpu, 500), IsEmpty());
  gpu.throttled = {"power_cap"};
  EXPECT_THAT(findings_in(gpu, 2500), IsEmpty());
}

TEST(GpuHardware, ErrorsFromBeforeTheJobRaiseNoAlarm) {
  EXPECT_THAT(findings_in({.uuid = "GPU-1", .ecc_uncorrected = 4}, 10), IsEmpty());
}

}  // namespace

}  // namespace stressrig::test
