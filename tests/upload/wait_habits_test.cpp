#include "upload/wait_habits.h"

#include <gtest/gtest.h>

namespace dwell::upload {
namespace {

class Habits : public testing::Test {
 protected:
  // Waits of a millisecond, of which one in fifty is sampled.
  void busy_for(Nanos length) {
    for (const Nanos end = now + length; now < end; now += 50 * kMillisecond)
      habits.add_short(1, now, 50);
  }

  bool wait_for(Nanos length) {
    now += length;
    return habits.add_long(1, now - length, length);
  }

  WaitHabits habits;
  Nanos now = 0;
};

TEST_F(Habits, AStallAmongShortWaitsIsOneEveryDay) {
  for (int day = 0; day < 10; ++day) {
    now += 86'400 * kSecond;
    busy_for(kSecond);
    EXPECT_TRUE(wait_for(2 * kSecond)) << day;
    EXPECT_FALSE(habits.is_idle(1, now));
  }
}

TEST_F(Habits, AnIdlePoolHasNoneUntilItHasLongBeenBusy) {
  for (int i = 0; i < 1000; ++i) EXPECT_FALSE(wait_for(kSecond));
  EXPECT_TRUE(habits.is_idle(1, now));
  busy_for(WaitHabits::kLongMemory);
  EXPECT_FALSE(wait_for(2 * kSecond));
  busy_for(3 * WaitHabits::kLongMemory);
  EXPECT_TRUE(wait_for(2 * kSecond));
}

TEST_F(Habits, ALoopThatIsBusyAndIdleByTurnsHasThree) {
  int stalls = 0;
  for (int i = 0; i < 1000; ++i) {
    busy_for(kSecond);
    stalls += wait_for(5 * kSecond) ? 1 : 0;
  }
  EXPECT_EQ(stalls, 3);
}

TEST_F(Habits, TheTimeOutsOfALoopThatHasBecomeIdleAreNone) {
  busy_for(kSecond);
  EXPECT_TRUE(wait_for(kSecond));
  EXPECT_FALSE(wait_for(kSecond));
}

TEST_F(Habits, NorIsTheWaitOfAPoolsSpareThread) {
  busy_for(10 * kSecond);
  EXPECT_FALSE(habits.add_long(1, 0, now));
}

TEST_F(Habits, OneLuckySampleIsNoRecordOfShortWaits) {
  habits.add_short(1, now, 50'000);
  EXPECT_FALSE(wait_for(kSecond));
}

TEST_F(Habits, TheStacksThatWereNotSeenLatelyAreForgotten) {
  busy_for(kSecond);
  for (std::uint64_t stack = 2; stack < 3 * WaitHabits::kMostStacks; ++stack)
    habits.add_short(stack, static_cast<Nanos>(stack), 1);
  EXPECT_LE(habits.size(), WaitHabits::kMostStacks);
  EXPECT_TRUE(wait_for(kSecond));
}

}  // namespace
}  // namespace dwell::upload
