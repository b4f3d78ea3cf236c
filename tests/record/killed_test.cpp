// What is left when the recorder is killed.
#include "record/each_backend.h"

namespace dwell::test {
namespace {

using Killed = EachBackend;
using KilledTiming = EachBackend;

TEST_P(Killed, TheFileOpensWithNamesAndTheCommandRunsOn) {
  // The shell outlives its parent, so it tells of the workload's end itself.
  const Words shell{"sh", "-c", R"("$@" & echo workload $!; wait $!; echo status $?)", "sh"};
  const auto recorder =
      live.start_ready(live.recorder(Words{"--"} + shell + live.workload({"tick"})));
  await_output(*recorder, "workload ");
  ASSERT_TRUE(eventually([&] {
    return has_committed(live, live.file(),
                         "waits JOIN thread_time USING (thread_id) WHERE " + under({"tick"}));
  }));
  recorder->signal(SIGKILL);
  const Profile profile(live.file(), recorder->wait());

  EXPECT_GT(profile.time_where(under({"main", "tick"})), 0) << profile.heaviest();
  EXPECT_TRUE(profile.totals_tile_lives());
  EXPECT_EQ(profile.recording().meta("finished"), "false");
  EXPECT_EQ(run_dwell({"report", live.file()}).status, 0);

  ASSERT_EQ(kill(static_cast<pid_t>(figure(recorder->out(), "workload")), SIGUSR1), 0);
  ASSERT_TRUE(eventually([&] { return recorder->out().find("status ") != std::string::npos; }));
  EXPECT_EQ(figure(recorder->out(), "status"), 0);
}

bool comes_to_have(const Live& live, const std::string& rows) {
  return eventually([&] { return has_committed(live, live.file(), rows); });
}

// The workload's three threads never run again.
std::unique_ptr<Process> record_deadlock(const Live& live, const Process& target) {
  auto recorder = live.attach(target);
  EXPECT_TRUE(comes_to_have(live, "waits WHERE NOT ended AND dur > 1.5e9 HAVING count(*) = 3"));
  return recorder;
}

TEST_P(Killed, WaitsThatAreStillOpenAreThereWithTheirStacksAndLocks) {
  const auto target = live.start_ready(live.workload({"deadlock"}));
  const auto recorder = record_deadlock(live, *target);
  recorder->signal(SIGKILL);
  const Profile profile(live.file(), recorder->wait());

  EXPECT_EQ(profile.integer("SELECT count(DISTINCT lock_id) FROM waits WHERE NOT ended AND "
                            "syscall = 'futex' AND " +
                            under({"lock_second"})),
            2)
      << profile.heaviest();
  EXPECT_EQ(profile.column("SELECT DISTINCT ts + dur FROM waits WHERE NOT ended"),
            Words{profile.recording().meta("duration_ns").value()});
  EXPECT_TRUE(profile.totals_tile_lives());
  EXPECT_EQ(profile.time_where("state = 'sleeping' AND thread_id IN "
                               "(SELECT thread_id FROM threads WHERE name = 'left')"),
            profile.total("left", "sleeping"));
  for (const char* command : {"report", "locks"}) {
    const Outcome outcome = run_dwell({command, live.file()});
    EXPECT_NE(outcome.out.find("lock_second"), std::string::npos) << outcome;
  }
}

TEST_P(Killed, AWaitThatWasOpenAndHasEndedCountsOnce) {
  const auto target = live.start_ready(live.workload({"in_turn", "hang", "tick"}));
  const auto recorder = live.attach(*target);
  ASSERT_TRUE(comes_to_have(live, "waits WHERE NOT ended AND " + under({"hang"})));
  target->signal(SIGUSR1);
  ASSERT_TRUE(comes_to_have(live, "waits WHERE " + under({"tick"})));
  recorder->signal(SIGKILL);
  const Profile profile(live.file(), recorder->wait());

  EXPECT_EQ(profile.column("SELECT ended::VARCHAR FROM waits WHERE state = 'sleeping' AND "
                           "dur >= 5e8 AND " +
                           under({"hang"})),
            Words{"true"});
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Killed, IfItIsNotTheFileKeepsNothingOfThat) {
  const auto target = live.start_ready(live.workload({"deadlock"}));
  const Profile profile = live.interrupt(*record_deadlock(live, *target));

  EXPECT_EQ(profile.integer("SELECT count(*) FROM waits WHERE NOT ended"), 3);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM duckdb_tables() WHERE table_name = 'open_waits'"),
            0);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM stacks ANTI JOIN (SELECT stack_id FROM samples "
                            "UNION SELECT waker_stack_id FROM waits) USING (stack_id)"),
            0);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM wait_rows ANTI JOIN paths USING (path_id)"), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

// The worst moment is just before a commit.
TEST_P(KilledTiming, AtMostTwoSecondsAreMissing) {
  const auto target = live.start_ready(live.workload({"tick"}));
  const auto recorder = live.attach(*target);
  const Nanos killed = monotonic_now() + 2950 * kMillisecond;
  eventually([&] { return monotonic_now() >= killed; });
  recorder->signal(SIGKILL);
  const Profile profile(live.file(), recorder->wait());
  const Nanos due =
      killed - std::stoll(profile.recording().meta("start_monotonic_ns").value()) - 2 * kSecond;

  EXPECT_GE(profile.time_under("tick"), due);
  EXPECT_GE(profile.integer("SELECT sum(ns) FROM thread_time WHERE state <> 'unknown'"), due);
}

DWELL_ON_EACH_BACKEND(Killed);
DWELL_ON_EACH_BACKEND(KilledTiming);

}  // namespace
}  // namespace dwell::test
