#include "upload/tally.h"

#include <gtest/gtest.h>

#include "upload/codec.h"

namespace dwell::upload {
namespace {

// An agent applies it after each round of an interval, and a server takes only so many losses.
TEST(LongWaitBudget, CountsAllThatItDropsAsOneLoss) {
  const std::size_t rounds = UploadLimits().losses + 2;
  Upload upload{.series = {{}}};
  for (std::size_t round = 0; round < rounds; ++round) {
    upload.series[0].long_waits.push_back({.id = round, .dur = kSecond});
    limit_long_waits(upload, 1);
  }
  EXPECT_EQ(upload.series[0].long_waits.size(), 1U);
  ASSERT_EQ(upload.losses.size(), 1U);
  EXPECT_EQ(upload.losses[0].count, rounds - 1);
}

}  // namespace
}  // namespace dwell::upload
