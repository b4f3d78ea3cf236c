#include "base/messages.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>

namespace dwell {
namespace {

TEST(Warnings, AreGivenOnceAndTheOldestAreForgotten) {
  constexpr int kMany = 2000;
  testing::internal::CaptureStderr();
  for (int i = 0; i < kMany; ++i) warn(std::to_string(i));
  warn(std::to_string(kMany - 1));
  warn("0");
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(said, '\n'), kMany + 1);
  EXPECT_TRUE(said.ends_with("warning: 0\n"));
}

void warn_of_two_causes() {
  warn_once_per_cause();
  for (const std::string file : {"a", "b"}) {
    warn(file + " is gone");
    warn(file + " is damaged");
  }
  std::_Exit(0);
}

TEST(WarningsDeathTest, CanBeGivenOncePerCause) {
  EXPECT_EXIT(warn_of_two_causes(), testing::ExitedWithCode(0),
              "^dwell: warning: a is gone\ndwell: warning: a is damaged\n$");
}

}  // namespace
}  // namespace dwell
