// `record --trace` on live workloads.
#include <gmock/gmock.h>

#include <csignal>

#include "record/fixture/live.h"

namespace dwell::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Tracing : public testing::Test {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  static void expect_spans_tile_lives(const Profile& profile) {
    EXPECT_THAT(profile.column(R"(
        SELECT name FROM threads LEFT JOIN (
          SELECT thread_id, min(ts) AS first, max(ts + dur) AS last, sum(dur) AS total
          FROM spans GROUP BY ALL) USING (thread_id)
        WHERE (first, last, total) IS DISTINCT FROM (start_ts, end_ts, end_ts - start_ts))"),
                ElementsAre());
  }

  Live live;
};

TEST_F(Tracing, EveryCallIsKeptWithItsArgumentsAndResult) {
  const Profile profile = live.record(live.workload({"pingpong", "2000"}), {"--trace"});
  EXPECT_THAT(profile.column("SELECT name || ' ' || count(*) FROM syscalls "
                             "WHERE name IN ('read', 'write') AND args[3] = 1 AND ret = 1 "
                             "GROUP BY name ORDER BY name"),
              ElementsAre("read 4000", "write 4000"));
  EXPECT_THAT(profile.column("SELECT name FROM syscalls WHERE clipped"), ElementsAre("execve"));
  EXPECT_GT(profile.integer("SELECT count(*) FROM spans WHERE waker_kind = 'thread' "
                            "AND waker_thread_id <> thread_id"),
            100);
  expect_spans_tile_lives(profile);
}

TEST_F(Tracing, SpansTileTheLivesOfAFamilyOfProcesses) {
  expect_spans_tile_lives(live.record(live.workload({"family"}), {"--trace"}));
}

TEST_F(Tracing, TheCpuTablesCoverTheRecordingAndAgree) {
  const Profile profile = live.record(live.workload({"sleep", "300"}), {"--trace"});
  const std::int64_t duration =
      profile.integer("SELECT value::BIGINT FROM meta WHERE key = 'duration_ns'");
  const std::int64_t cpus = profile.integer("SELECT value::BIGINT FROM meta WHERE key = 'cpus'");
  EXPECT_EQ(profile.integer("SELECT sum(dur) FROM cpu_busy"), duration);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM cpu_busy WHERE busy_cpus NOT BETWEEN 0 AND " +
                            std::to_string(cpus)),
            0);
  // Events of different CPUs can be microseconds out of order.
  EXPECT_TRUE(within({0.01, 0},
                     profile.integer("SELECT sum(dur * busy_cpus) FROM cpu_busy") +
                         profile.integer("SELECT sum(dur) FROM idle_gaps"),
                     cpus * duration));
}

TEST_F(Tracing, ATimerInterruptEndsASleep) {
  const Profile profile = live.record(live.workload({"short_sleeps", "200"}), {"--trace"});
  EXPECT_THAT(profile.column("SELECT DISTINCT waker_kind FROM spans"), Contains("timer"));
  EXPECT_THAT(profile.column("SELECT DISTINCT kind || ' ' || name FROM irqs"),
              Contains("hard local_timer"));
}

TEST_F(Tracing, ACallThatHangsIsClippedAtBothEndsAndHasItsStack) {
  const auto target = live.start_ready(live.workload({"deadlock"}));
  const auto recorder = live.attach(*target, {"--trace", "-d", "300ms"});
  const Profile profile = live.finish(*recorder);
  EXPECT_THAT(profile.column("SELECT name FROM syscalls JOIN stacks USING (stack_id) "
                             "WHERE clipped AND ret IS NULL AND complete"),
              Contains("futex"));
  expect_spans_tile_lives(profile);
}

TEST_F(Tracing, NothingIsKeptOfOtherTasks) {
  const auto neighbour = live.start_ready(live.workload({"tick"}));
  const Profile profile = live.record(live.workload({"sleep", "100"}), {"--trace"});
  EXPECT_EQ(profile.integer("SELECT count(*) FROM threads"), 1);
  EXPECT_EQ(profile.integer("SELECT count(DISTINCT tid) FROM (SELECT tid FROM spans UNION ALL "
                            "SELECT tid FROM syscalls UNION ALL SELECT last_tid FROM idle_gaps "
                            "UNION ALL SELECT tid FROM block_io)"),
            1);
}

TEST_F(Tracing, EventsLostWhileDwellIsPausedAreCountedAndLeaveAGap) {
  const auto target = live.start_ready(live.workload({"when_told", "pingpong", "100000"}));
  const auto recorder = live.attach(*target, {"--trace"});
  recorder->signal(SIGSTOP);
  target->signal(SIGUSR1);
  target->wait();
  recorder->signal(SIGCONT);
  const Profile profile = live.finish(*recorder, target.get());
  EXPECT_THAT(profile.outcome().err, HasSubstr("trace events lost"));
  EXPECT_GT(profile.integer("SELECT sum(dur) FROM trace_gaps"), 0);
  EXPECT_GT(profile.integer("SELECT sum(dur) FROM spans WHERE state = 'unknown'"), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(Tracing, TheWholeMachineWithATracepoint) {
  if (!in_test_guest()) GTEST_SKIP() << "only the test guest is recorded as a whole";
  const auto recorder =
      live.start_recording({"-a", "--trace", "-F", "99", "-e", "sched:sched_process_exec"});
  ASSERT_EQ(live.run(live.workload({"sleep"})).status, 0);
  const Profile profile = live.interrupt(*recorder);
  EXPECT_THAT(profile.column("SELECT s.name FROM syscalls s JOIN threads t USING (thread_id) WHERE "
                             "t.name = 'workload'"),
              Contains("clock_nanosleep"));
  EXPECT_THAT(profile.column("SELECT name FROM spans JOIN threads USING (thread_id)"),
              Contains("kthreadd"));
  EXPECT_THAT(profile.column("SELECT t.name FROM events JOIN threads t USING (thread_id)"),
              Contains("workload"));
}

TEST(TracingWithoutRoot, IsRefusedWithTheRemedy) {
  const Live live("auto", User::nobody);
  const Outcome outcome = live.run(live.recorder({"--trace", "--", "true"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot trace"));
  EXPECT_THAT(outcome.err, HasSubstr("sudo dwell record"));
}

}  // namespace
}  // namespace dwell::test
