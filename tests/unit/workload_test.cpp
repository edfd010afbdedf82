#include <gtest/gtest.h>

#include <set>

#include "core/error.h"
#include "tests/support/scratch.h"
#include "workloads/data/dataset.h"
#include "workloads/train/placement.h"

namespace stressrig::workload {
namespace {

TEST(Placement, UsesNcclOnlyWhereEachRankHasItsOwnGpu) {
  const World second_of_two{.rank = 1, .size = 2, .local_rank = 1, .local_size = 2};
  EXPECT_EQ(place("auto", second_of_two, 2).backend, Backend::nccl);
  EXPECT_EQ(place("auto", second_of_two, 2).gpu, 1);
  EXPECT_EQ(place("auto", second_of_two, 1).backend, Backend::gloo);
  EXPECT_EQ(place("auto", second_of_two, 1).gpu, 0);
  EXPECT_EQ(place("auto", second_of_two, 0).gpu, -1);
  EXPECT_EQ(place("cpu", second_of_two, 2).gpu, -1);
  EXPECT_THROW(place("cuda", second_of_two, 0), InputError);
}

TEST(Dataset, RanksShareOutEverySampleAndEachPassVisitsAll) {
  const test::Scratch folder;
  for (int rank = 0; rank < 3; ++rank) {
    Dataset share({.samples = 20}, folder.path(), 1, rank, 3);
    share.write_files();
    std::set<int64_t> items;
    for (int64_t i = 0; i < share.size(); ++i) items.insert(share.item_at(share.size() + i));
    EXPECT_EQ(std::ssize(items), share.size());
  }
  EXPECT_EQ(list_folder(folder.path()).size(), 20U);
}

TEST(Dataset, NoticesAnotherSampleInAFilesPlace) {
  const test::Scratch folder;
  const Dataset data({.samples = 2}, folder.path(), 1, 0, 1);
  data.write_files();
  std::vector<char> file(data.file_size());
  EXPECT_NO_THROW(data.read(0, file));
  fs::rename(folder.path() / "sample-000001.bin", folder.path() / "sample-000000.bin");
  EXPECT_THROW(data.read(0, file), Error);
}

}  // namespace
}  // namespace stressrig::workload
