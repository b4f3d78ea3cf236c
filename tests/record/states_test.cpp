// Every state is kept apart, in every scheduling class.
#include <linux/magic.h>
#include <sys/vfs.h>

#include <optional>

#include "record/bpf_suite.h"
#include "record/fixture/cgroup.h"

namespace dwell::test {
namespace {

using States = BpfSuite;
using StateTiming = BpfSuite;

constexpr Nanos kQuota = 10 * kMillisecond;
constexpr Nanos kQuotaPeriod = 40 * kMillisecond;

Nanos time_in(const Profile& profile, const std::string& state, const std::string& function) {
  return profile.time_where("state = '" + state + "' AND " + under({function}));
}

// A folder on a local disk, where fsync has a device to wait for.
std::optional<std::string> folder_on_disk() {
  for (const std::string& folder : Words{"/var/tmp", "/tmp", build_path("")}) {
    struct statfs found {};
    if (statfs(folder.c_str(), &found) != 0) continue;
    if (found.f_type == EXT4_SUPER_MAGIC || found.f_type == XFS_SUPER_MAGIC) return folder;
  }
  return std::nullopt;
}

TEST_F(States, TotalsTileEveryThreadsLife) {
  const Profile profile =
      live.record(live.workload({"in_turn", "family", "crowd", "stop", "vfork", "wakers"}));

  EXPECT_TRUE(profile.totals_tile_lives());
  EXPECT_THAT(profile.column("SELECT DISTINCT state FROM thread_time WHERE ns > 0"),
              testing::AllOf(
                  testing::IsSupersetOf({"running", "runnable", "sleeping", "blocked", "stopped"}),
                  Not(Contains("throttled"))));
  EXPECT_THAT(profile.column("SELECT tid FROM waits JOIN threads USING (thread_id, tid) "
                             "WHERE ts < start_ts OR ts + dur > end_ts"),
              IsEmpty());
  EXPECT_THAT(profile.column("SELECT tid FROM waits QUALIFY "
                             "ts + dur > lead(ts) OVER (PARTITION BY thread_id ORDER BY ts)"),
              IsEmpty())
      << "a thread's waits overlap";
}

TEST_F(States, SleepingBlockedAndStoppedAreKeptApart) {
  const Profile profile = live.record(live.workload({"in_turn", "sleep", "stop", "vfork"}));

  EXPECT_THAT(of_waits(profile, "state", "long_sleeps"), ElementsAre("sleeping"));
  EXPECT_THAT(of_waits(profile, "state", "stop_self"), Contains("stopped"));
  EXPECT_THAT(of_waits(profile, "state", "wait_for_vfork"), Contains("blocked"));
}

TEST_F(States, APreemptionIsAWaitSpentOnTheRunQueue) {
  const Profile profile = live.record(live.workload({"crowd"}));

  EXPECT_THAT(profile.column("SELECT DISTINCT runqueue_ns = dur AND waker_kind IS NULL FROM waits "
                             "WHERE state = 'runnable' AND " +
                             under({"compete_for_cpu"})),
              ElementsAre("true"));
  EXPECT_GT(profile.total("crowd", "runnable"), profile.total("crowd", "running"));
}

TEST_F(States, ACpuLimitShowsAsThrottled) {
  const Cgroup group(Cgroup::Kind::cpu);
  DWELL_SKIP_IF(group.obstacle());
  group.limit_cpu(kQuota, kQuotaPeriod);
  const Profile profile = live.record(group.inside(live.workload({"plt"})));

  EXPECT_GT(time_in(profile, "throttled", "call_through_plt"), 0) << profile.heaviest();
  EXPECT_GT(profile.total("workload", "throttled"), 0);
  EXPECT_THAT(of_waits(profile, "state", "call_through_plt"), Not(Contains("sleeping")));
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(States, FsyncWaitsForTheDisk) {
  const auto folder = folder_on_disk();
  if (!folder) GTEST_SKIP() << "no folder is on ext4 or XFS";
  const Profile profile = live.record(live.workload({"fsync", *folder, "200"}));

  EXPECT_THAT(of_waits(profile, "syscall", "sync_to_disk"), ElementsAre("fsync"));
  EXPECT_THAT(of_waits(profile, "state || ' ' || waker_kind", "sync_to_disk"),
              Contains("iowait disk"));
  EXPECT_GT(profile.total("workload", "iowait"), 0);
}

TEST_F(StateTiming, StoppedAndBlocked) {
  const Profile profile = live.record(live.workload({"in_turn", "stop", "vfork"}));

  EXPECT_TRUE(profile.agrees("stop_self", kBpfTolerance));
  EXPECT_TRUE(
      within(kBpfTolerance, profile.total("workload", "stopped"), profile.own("stop_self")));
  // The child sleeps under the same function, so only the state tells the two apart.
  const Nanos vfork = profile.own("wait_for_vfork");
  EXPECT_TRUE(within(kBpfTolerance, time_in(profile, "blocked", "wait_for_vfork"), vfork));
  EXPECT_TRUE(within(kBpfTolerance, profile.total("workload", "blocked"), vfork));
}

TEST_F(StateTiming, Fsync) {
  const auto folder = folder_on_disk();
  if (!folder) GTEST_SKIP() << "no folder is on ext4 or XFS";
  const Profile profile = live.record(live.workload({"fsync", *folder, "1500"}), {"-F", "4999"});

  EXPECT_TRUE(profile.agrees("write_and_sync", kBpfTolerance));
  EXPECT_TRUE(profile.agrees("sync_to_disk", kBpfTolerance));
}

TEST_F(StateTiming, MoreRunnableThreadsThanCpus) {
  const Profile profile = live.record(live.workload({"crowd", "4", "600"}));
  const Nanos queued = profile.own("runqueue_time");
  if (queued == 0) GTEST_SKIP() << "this kernel has no schedstat to compare with";

  EXPECT_TRUE(
      within(kBpfTolerance, profile.time_under("compete_for_cpu"), profile.own("compete_for_cpu")));
  EXPECT_TRUE(within(kBpfTolerance, time_in(profile, "runnable", "compete_for_cpu"), queued));
  EXPECT_TRUE(within(kBpfTolerance, profile.total("crowd", "runnable"),
                     profile.own("lifelong_runqueue_time")));
}

TEST_F(StateTiming, CpuLimit) {
  const Cgroup group(Cgroup::Kind::cpu);
  DWELL_SKIP_IF(group.obstacle());
  group.limit_cpu(kQuota, kQuotaPeriod);
  const Profile profile = live.record(group.inside(live.workload({"spin_on_one_cpu", "1500"})));

  EXPECT_TRUE(profile.agrees("compete_for_cpu", kBpfTolerance));
  const Nanos throttled = group.throttled_time();
  EXPECT_TRUE(within(kBpfTolerance, profile.total("workload", "throttled"), throttled));
  EXPECT_TRUE(within(kBpfTolerance, time_in(profile, "throttled", "compete_for_cpu"), throttled));
}

// Whoever is queued when the limit strikes is throttled without a context switch of its own.
TEST_F(StateTiming, CpuLimitOnQueuedThreads) {
  const Cgroup group(Cgroup::Kind::cpu);
  DWELL_SKIP_IF(group.obstacle());
  group.limit_cpu(kQuota, kQuotaPeriod);
  const Profile profile = live.record(group.inside(live.workload({"crowd", "3", "1500"})));

  // The group's figure counts the CPU once, and includes the start and the end of the process.
  EXPECT_TRUE(within({0.1, 0}, profile.total("crowd", "throttled"), 3 * group.throttled_time()));
}

class SchedulingClass : public BpfSuite, public testing::WithParamInterface<std::string> {};
using SchedulingClassTiming = SchedulingClass;

TEST_P(SchedulingClass, IsRecorded) {
  const Profile profile = live.record(live.workload({"real_time", GetParam()}));
  if (profile.own("admitted") == 0) GTEST_SKIP() << "the kernel refused the class";

  EXPECT_GT(time_in(profile, "running", "urgent_work"), 0);
  EXPECT_GT(time_in(profile, "sleeping", "urgent_pause"), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(SchedulingClassTiming, HasItsOwnTime) {
  const Profile profile = live.record(live.workload({"real_time", GetParam()}));
  if (profile.own("admitted") == 0) GTEST_SKIP() << "the kernel refused the class";

  EXPECT_TRUE(profile.agrees("urgent_work", kBpfTolerance));
  EXPECT_TRUE(profile.agrees("urgent_pause", kBpfTolerance));
}

const auto kClasses = testing::Values("fifo", "rr", "deadline");
std::string class_name(const testing::TestParamInfo<std::string>& info) { return info.param; }
INSTANTIATE_TEST_SUITE_P(RealTime, SchedulingClass, kClasses, class_name);
INSTANTIATE_TEST_SUITE_P(RealTime, SchedulingClassTiming, kClasses, class_name);

}  // namespace
}  // namespace dwell::test
