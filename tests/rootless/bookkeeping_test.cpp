// The state machines of the rootless backends, fed with observations whose answer is known.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "record/perf/switch_timeline.h"
#include "record/proc/poll_timeline.h"
#include "record/rootless/task_files.h"
#include "rootless/bookkeeping.h"

namespace dwell::rootless {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Ledger, SampledWaitsAddUpExactlyAndEachKindGetsItsShare) {
  Bookkeeping k;
  Nanos ts = 0;
  for (int i = 0; i < 100'000; ++i, ts += 100 * us) {
    k.ledger.waited({ts, 10 * us, at('a')});
    k.ledger.waited({ts + 10 * us, 90 * us, at('b')});
  }
  k.ledger.close(ts);

  EXPECT_EQ(k.rows.all.size(), 10'000);
  EXPECT_EQ(k.rows.totals[State::sleeping], ts);
  // Seven standard deviations.
  EXPECT_NEAR(static_cast<double>(k.rows.by_stack()["sleeping a"]), 1e9, 0.21e9);
}

TEST(Ledger, AWaitBorrowsFromOneOfSimilarLengthOrFromNone) {
  Bookkeeping k;
  k.ledger.waited({0, 10 * ms, at('l')});
  k.ledger.waited({10 * ms, ms, at('s', State::blocked)});
  k.ledger.waited({11 * ms, 6 * ms});
  k.ledger.waited({17 * ms, ms});
  k.ledger.waited({18 * ms, 300 * ms});
  k.ledger.close(318 * ms);
  k.books.close();

  EXPECT_THAT(k.rows.by_stack(), ElementsAre(Pair("blocked s", 2 * ms), Pair("sleeping l", 16 * ms),
                                             Pair("unknown [no stack]", 300 * ms)));
  EXPECT_EQ(k.rows.facts["estimated_stacks"], "2");
  EXPECT_EQ(k.rows.losses.size(), 1);
}

TEST(Ledger, AShortSleepThatQueuedForLongIsStillAShortSleep) {
  Bookkeeping k;
  k.ledger.waited({0, 100 * us, at('s')});
  k.ledger.waited({.ts = 100 * us, .dur = 10 * ms, .queued = 10 * ms});
  k.ledger.waited({11 * ms, 10 * ms, at('l')});
  k.ledger.close(21 * ms);

  EXPECT_THAT(k.rows.by_stack(),
              ElementsAre(Pair("sleeping l", 10 * ms), Pair("sleeping s", 10'100 * us)));
}

TEST(Ledger, BorrowsFromALaterLookButNotFromADistantOne) {
  Bookkeeping k;
  k.ledger.waited({0, ms});
  k.ledger.waited({100 * ms, ms});
  k.ledger.waited({103 * ms, ms, at('a')});
  k.ledger.close(104 * ms);

  EXPECT_THAT(k.rows.by_stack(),
              ElementsAre(Pair("sleeping a", 2 * ms), Pair("unknown [no stack]", ms)));
  EXPECT_EQ(k.rows.unwound, 1);
}

TEST(Ledger, MinWaitLeavesOnlyATotalOfShorterWaits) {
  Bookkeeping k({.min_wait = 5 * ms});
  for (Nanos i = 0; i < 100; ++i) k.ledger.waited({i * 50 * us, 50 * us, at('s')});
  k.ledger.waited({5 * ms, 4 * ms, at('m')});
  k.ledger.waited({9 * ms, 5 * ms, at('l')});
  k.ledger.close(14 * ms);

  EXPECT_EQ(k.rows.waits().size(), 1);
  EXPECT_THAT(k.rows.by_stack(),
              ElementsAre(Pair("sleeping [short waits]", 9 * ms), Pair("sleeping l", 5 * ms)));
}

TEST(Ledger, ThePeriodWidensToTheBudgetAndKeepOverIsSpared) {
  Bookkeeping k({.keep_over = 4 * ms, .stack_budget = 50});
  Nanos ts = 0;
  for (int i = 1; i <= 10'000; ++i) {
    const bool stall = i % 1000 == 0;
    k.ledger.waited({ts, stall ? 4 * ms : 2 * ms, at(stall ? 'x' : 'a')});
    k.books.adjust_period(ts += stall ? 4 * ms : 2 * ms);
  }
  k.ledger.close(ts);

  EXPECT_LT(k.rows.all.size(), 50 * 22);
  EXPECT_GT(k.rows.all.size(), 50 * 15);
  EXPECT_EQ(k.rows.by_stack()["sleeping x"], 40 * ms);
  EXPECT_EQ(k.rows.totals[State::sleeping], ts);
}

TEST(Ledger, ARestartedSleepKeepsItsOwnCall) {
  Bookkeeping k;
  const SnapshotPtr first = at('a'), second = at('a');
  first->syscall = Syscall{.number = 230};
  second->syscall = Syscall{.number = 219};
  k.ledger.waited({0, ms, first});
  k.ledger.waited({2 * ms, ms, second});

  EXPECT_EQ(k.rows.waits().at(1).syscall.value().number, 230);
}

struct Switches : testing::Test, Bookkeeping {
  SwitchTimeline timeline{ledger, ms, 0, SwitchTimeline::Phase::running};

  void look(Nanos began, Nanos ended, SnapshotPtr snapshot) {
    timeline.looked({began, ended, ended + 10 * us, std::move(snapshot)});
  }
};

TEST_F(Switches, GiveExactTimesForEachState) {
  timeline.sampled(ms, at('c'));
  timeline.switched_out(ms, true);
  timeline.switched_in(4 * ms);
  timeline.sampled(5 * ms, at('c'));
  timeline.switched_out(5 * ms, false);
  look(6 * ms, 6 * ms, at('w', State::blocked, "io"));
  timeline.switched_in(12 * ms);
  timeline.finish(12 * ms, true);

  EXPECT_THAT(rows.by_stack(), ElementsAre(Pair("blocked w;io", 7 * ms), Pair("runnable c", 3 * ms),
                                           Pair("running c", 2 * ms)));
  for (const Wait& wait : rows.waits()) EXPECT_EQ(wait.runqueue_ns, std::nullopt);
}

TEST_F(Switches, ALookThatTheThreadOutranIsDiscarded) {
  timeline.switched_out(0, false);
  look(1990 * us, 2010 * us, at('x'));
  timeline.switched_in(2 * ms);
  timeline.finish(2 * ms, true);

  EXPECT_THAT(rows.by_stack(), ElementsAre(Pair("unknown [no stack]", 2 * ms)));
}

TEST_F(Switches, ALookBelongsToTheWaitInWhichItWasTaken) {
  timeline.switched_out(0, false);
  look(2 * ms, 2 * ms, at('b'));
  timeline.switched_in(ms);
  timeline.switched_out(ms, false);
  timeline.finish(100 * ms, false);

  EXPECT_THAT(rows.by_stack(),
              ElementsAre(Pair("sleeping b", 99 * ms), Pair("unknown [no stack]", ms)));
  EXPECT_FALSE(rows.waits().back().ended);
}

TEST_F(Switches, TimeInTheKernelTakesANearbyStackOrNone) {
  timeline.sampled(ms, at('c'));
  timeline.finish(101 * ms, true);

  EXPECT_THAT(rows.by_stack(),
              ElementsAre(Pair("running [no stack]", 91 * ms), Pair("running c", 10 * ms)));
}

TEST_F(Switches, TheWayIntoAndOutOfShortSleepsBelongsToThem) {
  for (Nanos ts = 0; ts < 100 * ms; ts += 100 * us) {
    timeline.switched_out(ts + 10 * us, false);
    if (ts % ms == 0) look(ts + 20 * us, ts + 30 * us, at('s', State::sleeping, "nap"));
    timeline.switched_in(ts + 100 * us);
  }
  timeline.finish(100 * ms, true);

  EXPECT_THAT(rows.by_stack(),
              ElementsAre(Pair("running s", 10 * ms), Pair("sleeping s;nap", 90 * ms)));
}

TEST_F(Switches, TimeAroundMissingRecordsIsUnknown) {
  timeline.switched_in(0);
  timeline.switched_in(3 * ms);
  timeline.switched_out(3 * ms, false);
  timeline.switched_out(5 * ms, false);
  timeline.blind(5 * ms, 9 * ms, SwitchTimeline::Phase::waiting);
  timeline.finish(9 * ms, false);

  EXPECT_THAT(rows.by_stack(), ElementsAre(Pair("unknown [lost]", 9 * ms)));
}

struct Polls : testing::Test, Bookkeeping {
  PollTimeline timeline{ledger, 0};
};

TEST_F(Polls, AnIdleThreadIsOneWaitWithOneStack) {
  timeline.add({.ts = 0, .waiting = true, .look = at('w')});
  for (Nanos ts = ms; ts < kSecond; ts += ms) timeline.add({.ts = ts, .waiting = true});
  timeline.finish(kSecond, false);

  EXPECT_THAT(rows.by_stack(), ElementsAre(Pair("sleeping w", kSecond)));
  EXPECT_FALSE(rows.waits().at(0).ended);
  EXPECT_EQ(rows.all.size(), 1);
}

TEST_F(Polls, TheCountersAndNotThePollsDecideHowLongShortSleepsTook) {
  // Every second poll finds it running, though it runs for an eighth of the time.
  for (Nanos i = 1; i <= 100; ++i) {
    const bool waiting = i % 2 == 0;
    timeline.add({i * ms, 125 * us, 0, 10, waiting, waiting ? at('s') : nullptr});
    if (!waiting) timeline.saw_running(at('c'));
  }
  timeline.finish(100 * ms, true);
  double count = 0;
  for (const Wait& wait : rows.waits()) {
    count += static_cast<double>(wait.weight) / static_cast<double>(wait.dur);
  }

  EXPECT_NEAR(static_cast<double>(rows.by_stack()["sleeping s"]), 87.5e6, 1e4);
  EXPECT_NEAR(static_cast<double>(rows.by_stack()["running c"]), 12.5e6, 1e4);
  EXPECT_NEAR(count, 1000, 100);
}

TEST_F(Polls, TimeInARunQueueIsRunnableEvenIfItIsCountedLate) {
  timeline.add({.ts = 2 * ms, .run = 2 * ms});
  for (Nanos ts = 3 * ms; ts < 8 * ms; ts += ms) timeline.add({.ts = ts});
  timeline.add({.ts = 8 * ms, .run = 2 * ms, .delay = 4 * ms});
  timeline.finish(8 * ms, true);

  EXPECT_THAT(rows.by_stack(),
              ElementsAre(Pair("runnable [no stack]", 4 * ms), Pair("running [no stack]", 4 * ms)));
}

TEST_F(Polls, TimeStolenFromARunDoesNotLengthenTheNextWait) {
  for (Nanos ts = ms; ts <= 50 * ms; ts += ms) timeline.add({.ts = ts, .run = ms / 2});
  timeline.add({.ts = 70 * ms, .run = 16 * ms, .waiting = true, .look = at('w')});
  timeline.finish(70 * ms, false);

  EXPECT_EQ(rows.totals[State::sleeping], 5 * ms);
}

TEST_F(Polls, AGapIsUnknownAndTakesNoStackFromEitherSide) {
  timeline.add({.ts = 0, .waiting = true, .look = at('a')});
  timeline.add({.ts = 10 * ms, .waiting = true});
  timeline.blind(2010 * ms);
  timeline.add({.ts = 2010 * ms, .waits_begun = 1, .waiting = true, .look = at('b')});
  timeline.finish(2015 * ms, false);

  EXPECT_THAT(rows.by_stack(), ElementsAre(Pair("sleeping a", 10 * ms), Pair("sleeping b", 5 * ms),
                                           Pair("unknown [lost]", 2000 * ms)));
}

TEST_F(Polls, AThreadThatStarvesUntilTheEndIsRunnable) {
  for (Nanos ts = ms; ts <= 500 * ms; ts += ms) timeline.add({.ts = ts});
  timeline.finish(500 * ms, false);

  EXPECT_EQ(rows.totals[State::runnable], 500 * ms);
}

TEST_F(Polls, AWaitEndsWhenTheThreadIsWokenAndNotWhenItRuns) {
  timeline.add({.ts = 0, .waiting = true, .look = at('w')});
  timeline.add({.ts = 19 * ms, .waiting = true});
  timeline.add({.ts = 20 * ms, .delay = 8 * ms});
  timeline.finish(20 * ms, true);

  EXPECT_THAT(rows.by_stack(),
              ElementsAre(Pair("runnable w", 8 * ms), Pair("sleeping w", 12 * ms)));
}

TEST(TaskFiles, SyscallLines) {
  const SyscallLine call = parse_syscall("202 0xa 0x1 0x2 0x3 0x4 0x5 0x7ff0 0x401\n").value();
  EXPECT_EQ(std::tuple(call.number, call.arguments[0], call.sp, call.ip),
            std::tuple(202, 0xa, 0x7ff0, 0x401));
  const SyscallLine fault = parse_syscall("-1 0x7ff0 0x401\n").value();
  EXPECT_EQ(std::tuple(fault.number, fault.sp, fault.ip), std::tuple(-1, 0x7ff0, 0x401));
  for (const char* text : {"running\n", "", "202 0xa 0x1\n"}) EXPECT_FALSE(parse_syscall(text));
}

TEST(TaskFiles, ANameCannotPassForOtherFields) {
  const Stat stat =
      parse_stat("7 (a) R (b\n) D 1 1 1 0 -1 68 0 0 0 0 0 0 0 0 20 0 1 0 9 9 9 9 4096 8192 777 0\n")
          .value();
  EXPECT_EQ(std::tuple(stat.name, stat.letter, stat.code_start, stat.stack_start),
            std::tuple("a) R (b\n", 'D', 4096, 777));
  EXPECT_TRUE(stat.exiting && stat.forked_without_exec);
  EXPECT_FALSE(parse_stat("7 (cut) S 1"));

  const Status status = parse_status(
                            "Name:\tThreads: 9\nState:\tS (sleeping)\nThreads:\t2\n"
                            "nonvoluntary_ctxt_switches:\t5\nvoluntary_ctxt_switches:\t3\n")
                            .value();
  EXPECT_EQ(std::tuple(status.threads, status.voluntary_switches), std::tuple(2, 3));
}

}  // namespace
}  // namespace dwell::rootless
