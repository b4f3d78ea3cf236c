// What a recorded wait holds: stacks, system call, lock and waker.
#include <csignal>

#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

using Waits = BpfSuite;
using Stacks = BpfSuite;

// A function's other waits, such as for a page or a kernel lock, are never interruptible.
Words of_sleeps(const Profile& profile, const std::string& column, const std::string& function) {
  return profile.column("SELECT DISTINCT " + column + " FROM waits WHERE state = 'sleeping' AND " +
                        under({function}));
}

// Of the sleeps whose wake-up was seen. Some kernels leave a few in a thousand unreported.
Words of_wakers(const Profile& profile, const std::string& column, const std::string& function) {
  return profile.column("SELECT DISTINCT " + column + " FROM waits WHERE state = 'sleeping' AND " +
                        "waker_kind IS NOT NULL AND " + under({function}));
}

// Of the stacks that hold the function.
Words of_stacks(const Profile& profile, const std::string& column, const std::string& function) {
  return profile.column("SELECT DISTINCT " + column + " FROM stacks WHERE " + under({function}));
}

constexpr const char* kWhole =
    "complete AND frames[1] = '_start' AND list_contains(frames, 'main')";

TEST_F(Waits, AWakeUpThatFoundTheThreadAwakeDoesNotMakeItsNextWaitRunnable) {
  const auto target = live.start_ready(live.workload({"when_told", "near_miss"}));
  const auto recorder = live.attach(*target, {"--keep-over", "1us"});
  target->signal(SIGUSR1);
  await_output(*target, "hanging");
  ASSERT_TRUE(reaches_state(*target, 'S'));
  const Profile profile = live.interrupt(*recorder);
  EXPECT_THAT(profile.column("SELECT state || ' ' || runqueue_ns FROM waits WHERE NOT ended AND " +
                             under({"hang_after_near_miss"})),
              ElementsAre("sleeping 0"));
}

TEST_F(Waits, HaveAUserAndAKernelStackACallAndARunQueueTime) {
  const Profile profile = live.record(live.workload({"wakers"}));

  EXPECT_THAT(of_sleeps(profile, "syscall", "await_thread"), ElementsAre("read"));
  EXPECT_THAT(of_sleeps(profile, "syscall", "await_timer"), ElementsAre("clock_nanosleep"));
  EXPECT_THAT(of_sleeps(profile, "lock_id", "await_timer"), ElementsAre("NULL"));
  EXPECT_THAT(of_wakers(profile, "ended AND runqueue_ns BETWEEN 1 AND dur", "await_timer"),
              ElementsAre("true"));
  EXPECT_THAT(of_sleeps(profile, under({"main", "do_nanosleep_[k]"}), "await_timer"),
              ElementsAre("true"))
      << profile.heaviest();
  EXPECT_THAT(
      profile.column("SELECT frame FROM (SELECT unnest(frames) AS frame FROM stacks "
                     "WHERE stack_id IN (SELECT stack_id FROM waits WHERE state = 'sleeping' "
                     "                   UNION SELECT waker_stack_id FROM waits)) "
                     "WHERE frame LIKE 'bpf\\_%' ESCAPE '\\'"),
      IsEmpty())
      << "the recorder's own frames are no part of a wait";
}

TEST_F(Waits, NameTheThreadThatWokeThemAndItsStack) {
  const Profile profile = live.record(live.workload({"wakers"}));

  EXPECT_THAT(of_wakers(profile, "waker_kind", "await_thread"), ElementsAre("thread"));
  EXPECT_THAT(
      of_wakers(profile, "(SELECT name FROM threads WHERE tid = waker_tid)", "await_thread"),
      ElementsAre("waker"));
  EXPECT_THAT(of_wakers(profile, under({"wake_reader"}, "waker_stack_id"), "await_thread"),
              ElementsAre("true"));
  EXPECT_THAT(of_stacks(profile, "complete", "wake_reader"), ElementsAre("true"));
}

// The spinning thread is the one that the timer's interrupt lands on.
TEST_F(Waits, ATimerIsNotMistakenForTheThreadThatItInterrupted) {
  const Profile profile = live.record(live.workload({"timers_beside_work"}));

  EXPECT_THAT(of_wakers(profile, "waker_kind", "await_timer"), ElementsAre("timer"));
  EXPECT_THAT(of_wakers(profile, "waker_tid", "await_timer"), ElementsAre("NULL"));
}

TEST_F(Waits, APacketWakesAsTheNetwork) {
  const Profile profile = live.record(live.workload({"packets"}));

  EXPECT_THAT(of_sleeps(profile, "syscall", "await_packet"), ElementsAre("recvfrom"));
  EXPECT_THAT(of_wakers(profile, "waker_kind", "await_packet"), ElementsAre("network"));
}

TEST_F(Waits, NothingIsKeptOfAWakerThatIsNoTarget) {
  const auto target = live.start_ready(live.workload({"in_turn", "hang", "hang", "hang"}));
  const auto recorder = live.attach(*target, {"--keep-over", "1us"});
  std::string said;
  for (int round = 0; round < 3; ++round) {
    await_output(*target, said += "ready\n");
    ASSERT_TRUE(reaches_state(*target, 'S'));
    target->signal(SIGUSR1);
  }
  const Profile profile = live.finish(*recorder, target.get());

  EXPECT_THAT(of_sleeps(profile, "ended", "hang"), ElementsAre("true"));
  EXPECT_THAT(of_wakers(profile, "waker_kind", "hang"), ElementsAre("thread"));
  EXPECT_THAT(of_wakers(profile, "waker_tid", "hang"), ElementsAre("NULL"));
  EXPECT_THAT(profile.column("SELECT name FROM threads"), ElementsAre("workload"));
  EXPECT_THAT(profile.column("SELECT path FROM modules"), Each(Not(HasSubstr("record_test"))));
}

TEST_F(Waits, OneAddressInTwoProcessesIsTwoLocksUnlessItIsShared) {
  const Profile profile = live.record(live.workload({"futexes"}));
  const auto locks = [&](const char* function) {
    EXPECT_EQ(of_sleeps(profile, "tid", function).size(), 2) << function;
    EXPECT_THAT(of_sleeps(profile, "syscall", function), ElementsAre("futex")) << function;
    return of_sleeps(profile, "lock_id", function).size();
  };

  EXPECT_EQ(locks("wait_on_global"), 2);
  EXPECT_EQ(locks("wait_on_global_without_flag"), 2);
  EXPECT_EQ(locks("wait_on_inherited_mapping"), 1);
  EXPECT_EQ(locks("wait_on_mapped_file"), 1);
  EXPECT_EQ(profile.integer("SELECT count(DISTINCT lock_id) FROM waits"), 6);
  EXPECT_THAT(of_sleeps(profile, "(SELECT name FROM locks WHERE locks.lock_id = waits.lock_id)",
                        "wait_on_global"),
              ElementsAre("global_word"));
}

TEST_F(Stacks, CrossRecursionAndASignalFrame) {
  const Profile profile = live.record(live.workload({"everyday", "60", "10"}));

  EXPECT_THAT(of_stacks(profile, kWhole, "recurse"), ElementsAre("true"));
  EXPECT_THAT(of_stacks(profile, "len(list_filter(frames, f -> f = 'recurse'))", "recurse"),
              Contains("180"));
  EXPECT_THAT(of_stacks(profile, kWhole, "sleeping_handler"), ElementsAre("true"));
  EXPECT_THAT(of_sleeps(profile, under({"take_signal"}), "sleeping_handler"), ElementsAre("true"));
}

TEST_F(Stacks, SixtyFourKilobytesAreWholeByDefault) {
  const Profile profile = live.record(live.workload({"large_stack", "63"}));

  EXPECT_EQ(of_sleeps(profile, "tid", "sleep_at_bottom").size(), 2);
  EXPECT_THAT(of_stacks(profile, "complete", "sleep_at_bottom"), ElementsAre("true"));
  EXPECT_THAT(of_stacks(profile, "len(list_filter(frames, f -> f = 'descend'))", "sleep_at_bottom"),
              ElementsAre("63"));
}

TEST_F(Stacks, ACutOneIsMarkedAndReported) {
  const Profile profile =
      live.record(live.workload({"large_stack", "40"}), {"--dump-size", "8192"});

  EXPECT_THAT(of_stacks(profile, "complete", "sleep_at_bottom"), ElementsAre("false"));
  EXPECT_THAT(of_stacks(profile, "frames[1]", "sleep_at_bottom"), ElementsAre("[truncated]"));
  EXPECT_THAT(profile.column("SELECT remedy FROM losses"), Contains(HasSubstr("dump-size")));
  EXPECT_THAT(profile.outcome().err, HasSubstr("dump-size"));
}

TEST_F(Stacks, ALargerDumpSizeMendsACutOne) {
  const Words command = live.workload({"large_stack", "100"});
  EXPECT_THAT(of_stacks(live.record(command), "complete", "sleep_at_bottom"), ElementsAre("false"));
  EXPECT_THAT(of_stacks(live.record(command, {"--dump-size", "131072"}), "complete", "descend"),
              ElementsAre("true"));
}

TEST_F(Stacks, OneOnAnAlternateSignalStackIsWholeOrMarked) {
  const Profile profile = live.record(live.workload({"alternate_stack"}));
  const std::string marked = "NOT complete AND frames[1] = '[truncated]'";

  EXPECT_THAT(of_stacks(profile, marked + " OR " + kWhole, "handler_on_own_stack"),
              ElementsAre("true"));
}

TEST_F(Stacks, CrossTheVdso) {
  const Profile profile = live.record(live.workload({"vdso"}));

  EXPECT_THAT(profile.column("SELECT DISTINCT " + std::string(kWhole) +
                             " FROM stacks JOIN paths USING (stack_id)"
                             " JOIN locations ON location_id = paths.locations[-1]"
                             " JOIN modules USING (module_id) WHERE path = '[vdso]'"),
              ElementsAre("true"));
}

TEST_F(Stacks, CrossAPltEntry) {
  const Profile profile = live.record(live.workload({"plt"}), {"-F", "4999"});

  EXPECT_THAT(of_stacks(profile, kWhole + (" AND " + under({"call_through_plt"})),
                        "gnu_get_libc_version@plt"),
              ElementsAre("true"))
      << profile.heaviest();
}

TEST_F(Stacks, CrossLibrariesThatWereLoadedInTurnAtOneAddress) {
  const Profile profile =
      live.record(live.workload({"plugins", build_path("tests/workloads/libfirst_plugin.so"),
                                 build_path("tests/workloads/libsecond_plugin.so")}));

  EXPECT_THAT(of_stacks(profile, kWhole, "called_back"), ElementsAre("true"));
  EXPECT_THAT(profile.column("SELECT frames[list_position(frames, 'called_back') - 1] FROM waits "
                             "JOIN stacks USING (stack_id) WHERE " +
                             under({"called_back"}) + " GROUP BY ALL ORDER BY min(ts)"),
              ElementsAre("in_first_plugin", "in_second_plugin"));
}

TEST_F(Stacks, AreWholeInProcessesThatLiveAFewMilliseconds) {
  const Profile profile = live.record(live.workload({"brief_processes", "20"}));

  EXPECT_EQ(profile.integer("SELECT count(DISTINCT thread_id) FROM samples WHERE " +
                            under({"main", "live_briefly"})),
            20);
  EXPECT_THAT(of_stacks(profile, kWhole, "live_briefly"), ElementsAre("true"));
}

TEST_F(Stacks, FramePointersAloneServeAProgramThatHasThem) {
  const Profile profile =
      live.record(live.workload({"spin"}, FramePointers::kept), {"--unwind", "fp"});

  EXPECT_GT(profile.time_where(under({"main", "cpu_work"})), 0) << profile.heaviest();
}

}  // namespace
}  // namespace dwell::test
