// The views of a trace: each test is a trace, a query and an answer.
#include <gtest/gtest.h>

#include "traces/trace.h"

namespace dwell::test {
namespace {

const std::string kSpans = "SELECT ts, dur, state, cpu FROM spans WHERE tid = 7 ORDER BY ts";
const std::string kTwo = "0 thread 7 cpu=0 | 0 thread 9 cpu=1 |";
const std::string kWakes =
    "SELECT waker_tid, woken_tid, ts, run_ts FROM futex_wakes ORDER BY ts, woken_tid";
const std::string kWakesAndLosses =
    "SELECT (SELECT count(*) FROM futex_wakes), (SELECT coalesce(sum(count), 0) FROM losses)";

TEST(Spans, TileAThreadsLife) {
  const std::string trace = kTwo + "100 block 7 | 400 wake 7 by=9 | 450 run 7 | 500 end";
  EXPECT_EQ(answer(trace, kSpans),
            "0 100 running 0 | 100 300 sleeping 0 | 400 50 runnable 0 | 450 50 running 0");
  EXPECT_EQ(answer(trace, "SELECT waker_kind, waker_thread_id FROM spans WHERE ts = 100"),
            "thread 2");
}

TEST(Spans, AWakeUpJustBeforeTheSwitchOutLeavesNoSleep) {
  EXPECT_EQ(answer(kTwo + "99 wake 7 by=9 | 100 block 7 | 120 run 7 | 130 end", kSpans),
            "0 100 running 0 | 100 20 runnable 0 | 120 10 running 0");
}

TEST(Spans, AWakeUpThatFoundTheThreadAwakeDoesNotEndItsNextSleep) {
  EXPECT_EQ(answer(kTwo + "50 wake 7 by=9 | 100 block 7 | 300 wake 7 by=9 | 310 end", kSpans),
            "0 100 running 0 | 100 200 sleeping 0 | 300 10 runnable 0");
}

TEST(Spans, PlacementIsPartOfTheWakeUpAndALaterMoveIsNot) {
  EXPECT_EQ(
      answer(kTwo + "10 block 7 | 20 wake 7 by=9 | 21 migrate 7 to=1 cpu=1 |"
                    "50 migrate 7 to=0 cpu=0 | 60 run 7 | 70 block 7 state=dead | 99 end",
             kSpans),
      "0 10 running 0 | 10 10 sleeping 0 | 20 30 runnable 1 | 50 10 runnable 0 | 60 10 running 0");
}

TEST(Spans, AThreadUnderAnInterruptIsNoWakerUnlessItIsSending) {
  const std::string wakers =
      "SELECT waker_kind, waker_thread_id FROM spans WHERE state = 'sleeping'";
  EXPECT_EQ(answer(kTwo + "1 block 7 | 5 wake 7 by=9 kind=network | 9 end", wakers),
            "network NULL");
  EXPECT_EQ(
      answer(kTwo + "1 block 7 | 4 enter 9 sendto | 5 wake 7 by=9 kind=network | 9 end", wakers),
      "network 2");
}

TEST(Spans, LostEventsAreUnknownTime) {
  const std::string trace =
      kTwo + "10 enter 7 read | 20 block 7 | 80 gap cpu=0 | 80 run 7 | 90 exit 7 1 | 99 end";
  EXPECT_EQ(answer(trace, kSpans), "0 20 running 0 | 20 60 unknown 0 | 80 19 running 0");
  EXPECT_EQ(answer(trace, "SELECT ts, dur, ret, clipped FROM syscalls"), "10 10 NULL true");
  EXPECT_EQ(answer(trace, "FROM trace_gaps"), "20 60 0");
}

TEST(Spans, AReusedTidIsAnotherThread) {
  EXPECT_EQ(
      answer("0 thread 7 | 10 block 7 state=dead | 20 thread 7 state=runnable | 30 run 7 | 40 end",
             "SELECT thread_id, sum(dur) FROM spans GROUP BY 1 ORDER BY 1"),
      "1 10 | 2 20");
}

TEST(Syscalls, AnEntryMeetsItsExitOnAnotherCpu) {
  EXPECT_EQ(
      answer(kTwo + "10 enter 7 read 3 0x10 64 | 15 block 7 | 20 enter 9 getpid | 22 exit 9 1 |"
                    "40 wake 7 to=2 | 45 run 7 | 50 exit 7 -11 stack=main;read | 60 end",
             "SELECT name, ts, dur, args[1:3], ret, cpu_ns, moved, clipped, frames "
             "FROM syscalls LEFT JOIN stacks USING (stack_id) ORDER BY ts"),
      "read 10 40 [3, 16, 64] -11 10 true false [main, read] | getpid 20 2 [0, 0, 0] 1 2 false "
      "false NULL");
}

TEST(Syscalls, ThoseAtTheEdgesAreClipped) {
  EXPECT_EQ(answer("0 thread 7 state=sleeping | 0 enter 7 poll clipped=1 | 30 wake 7 | 40 run 7 | "
                   "41 exit 7 0 |"
                   "45 exit 7 0 | 50 enter 7 pause | 51 block 7 | 90 end",
                   "SELECT name, ts, dur, ret, cpu_ns, clipped FROM syscalls ORDER BY ts"),
            "poll 0 41 0 1 true | pause 50 40 NULL 1 true");
}

// Operations: 0 wait, 1 wake, 4 cmp_requeue, 5 wake_op, 6 lock_pi, 7 unlock_pi, 9 and 10 with a
// bitset.
const std::string kWaiting = kTwo + "10 enter 7 futex 0x100 0 | 11 block 7 |";

TEST(FutexWakes, AWakeIsMatchedAndTellsWhenItsThreadRan) {
  const std::string trace = kWaiting +
                            "20 enter 9 futex 0x100 1 1 | 21 wake 7 by=9 to=3 | 22 exit 9 1 | 30 "
                            "run 7 | 31 exit 7 0 | 40 end";
  EXPECT_EQ(
      answer(
          trace,
          "SELECT waker_tid, woken_tid, ts, address, target_cpu, run_ts, wait_ts FROM futex_wakes"),
      "9 7 21 256 3 30 10");
  EXPECT_EQ(answer(trace, kWakesAndLosses), "1 0");
}

TEST(FutexWakes, AWakeBeforeTheWaitAndEagainMatchNothing) {
  EXPECT_EQ(answer(kTwo + "10 enter 9 futex 0x100 1 1 | 11 enter 7 futex 0x100 0 | 12 exit 9 0 | "
                          "13 exit 7 -11 | 20 end",
                   kWakesAndLosses),
            "0 0");
}

TEST(FutexWakes, AWakeCanComeBeforeTheWaiterHasLeftItsCpu) {
  EXPECT_EQ(answer(kTwo + "10 enter 9 futex 0x100 1 1 | 11 enter 7 futex 0x100 0 | 12 wake 7 by=9 "
                          "| 13 exit 7 0 | 14 exit 9 1 | 20 end",
                   kWakes),
            "9 7 12 12");
}

TEST(FutexWakes, TimeOutsAndSignalsAreNoWakes) {
  const std::string late_wake = "21 enter 9 futex 0x100 1 1 | 22 exit 9 0 | 40 end";
  EXPECT_EQ(answer(kWaiting + "15 wake 7 by=9 kind=timer | 16 run 7 | 17 exit 7 -110 |" + late_wake,
                   kWakesAndLosses),
            "0 0");
  EXPECT_EQ(
      answer(kWaiting +
                 "14 enter 9 tgkill | 15 wake 7 by=9 | 16 exit 9 0 | 16 run 7 | 17 exit 7 -512 |" +
                 late_wake,
             kWakesAndLosses),
      "0 0");
  EXPECT_EQ(answer(kWaiting + "15 wake 7 by=other cpu=2 | 16 run 7 | 17 exit 7 -4 |" + late_wake,
                   kWakesAndLosses),
            "0 0");
}

TEST(FutexWakes, AWakeThatOvertakesATimeOutIsFoundByItsResult) {
  const std::string timed_out = kWaiting + "15 wake 7 kind=timer | 20 enter 9 futex 0x100 1 1 |";
  EXPECT_EQ(answer(timed_out + "22 exit 9 1 | 30 run 7 | 31 exit 7 0 | 40 end", kWakes),
            "9 7 22 30");
  EXPECT_EQ(answer(timed_out + "21 run 7 | 23 exit 7 0 | 25 exit 9 1 | 40 end", kWakesAndLosses),
            "1 0");
}

TEST(FutexWakes, AResultThatTheTraceDoesNotBearOutIsCounted) {
  EXPECT_EQ(answer(kWaiting + "20 enter 9 futex 0x100 1 9 | 21 wake 7 by=9 | 22 exit 9 3 | 30 run "
                              "7 | 31 exit 7 0 | 40 end",
                   kWakesAndLosses),
            "1 2");
}

TEST(FutexWakes, ARequeuedThreadIsWokenThroughTheSecondFutex) {
  const std::string trace =
      kWaiting +
      "12 thread 8 cpu=2 | 13 enter 8 futex 0x100 0 | 14 block 8 |"
      "20 enter 9 futex 0x100 4 1 99 0x200 | 21 wake 7 by=9 | 22 exit 9 2 | 23 run 7 | 24 exit 7 0 "
      "|"
      "30 enter 7 futex 0x200 1 1 | 31 wake 8 by=7 | 32 exit 7 1 | 33 run 8 | 34 exit 8 0 | 40 end";
  EXPECT_EQ(answer(trace,
                   "SELECT wake_id, parent_wake_id, waker_tid, woken_tid, address FROM futex_wakes "
                   "ORDER BY ts"),
            "1 NULL 9 7 256 | 2 1 7 8 512");
  EXPECT_EQ(answer(trace, kWakesAndLosses), "2 0");
}

TEST(FutexWakes, ABitsetWakesOnlyThoseThatShareABit) {
  EXPECT_EQ(answer(kTwo + "1 thread 8 cpu=2 | 10 enter 7 futex 0x100 9 0 0 0 1 | 11 block 7 | 12 "
                          "enter 8 futex 0x100 9 0 0 0 2 | 13 block 8 |"
                          "15 wake 7 kind=timer | 20 enter 9 futex 0x100 10 9 0 0 2 | 21 wake 8 "
                          "by=9 | 22 exit 9 1 |"
                          "30 run 8 | 31 exit 8 0 | 32 run 7 | 33 exit 7 -110 | 40 end",
                   kWakes),
            "9 8 21 30");
}

TEST(FutexWakes, PriorityInheritanceAndWakeOpCount) {
  const std::string woken = "21 wake 7 by=9 | 22 exit 9 0 | 30 run 7 | 31 exit 7 0 | 40 end";
  EXPECT_EQ(
      answer(kTwo + "10 enter 7 futex 0x100 6 | 11 block 7 | 20 enter 9 futex 0x100 7 |" + woken,
             kWakesAndLosses),
      "1 0");
  EXPECT_EQ(answer(kWaiting + "20 enter 9 futex 0x300 5 1 1 0x100 | 21 wake 7 by=9 | 22 exit 9 1 | "
                              "30 run 7 | 31 exit 7 0 | 40 end",
                   kWakes),
            "9 7 21 30");
}

TEST(FutexWakes, OneAddressInTwoProcessesIsTwoFutexesUnlessItIsShared) {
  const std::string threads = "0 thread 7 pid=7 cpu=0 | 0 thread 9 pid=9 cpu=1 |";
  const std::string calls =
      "10 enter 7 futex 0x1008 0 | 11 block 7 | 20 enter 9 futex 0x5008 1 1 | 21 wake 7 by=9 | 22 "
      "exit 9 1 | 30 run 7 | 31 exit 7 0 | 40 end";
  EXPECT_EQ(
      answer(threads + "1 share 7 0x1000 inode=5 | 1 share 9 0x5000 inode=5 |" + calls, kWakes),
      "9 7 21 30");
  EXPECT_EQ(answer(threads + "10 enter 7 futex 0x100 0 | 11 enter 9 futex 0x100 0 | 20 end",
                   "SELECT count(DISTINCT lock_id) FROM syscalls"),
            "2");
}

TEST(FutexWakes, AnExitingThreadWakesItsJoiner) {
  EXPECT_EQ(answer(kWaiting + "20 enter 9 exit | 21 wake 7 by=9 | 22 block 9 state=dead | 30 run 7 "
                              "| 31 exit 7 0 | 40 end",
                   kWakes),
            "9 7 21 30");
}

TEST(FutexWakes, AWaitThatAStopInterruptedGoesOn) {
  EXPECT_EQ(answer(kWaiting + "12 wake 7 by=other cpu=2 | 13 run 7 | 14 exit 7 -516 | 15 enter 7 "
                              "restart_syscall | 16 block 7 |"
                              "20 enter 9 futex 0x100 1 1 | 21 wake 7 by=9 | 22 exit 9 1 | 30 run "
                              "7 | 31 exit 7 0 | 40 end",
                   kWakes),
            "9 7 21 30");
}

TEST(Cpus, IdleGapsTellWhoLeftAndWhoCame) {
  const std::string trace =
      kTwo +
      "5 run other cpu=2 | 10 enter 7 poll | 20 block 7 stack=main;poll | 30 block 9 next=other |"
      "50 wake 7 | 60 run 7 | 61 exit 7 0 | 70 run idle cpu=2 | 100 end";
  EXPECT_EQ(answer(trace,
                   "SELECT ts, dur, cpu, last_tid, syscall, frames, next_thread_id, next_syscall "
                   "FROM idle_gaps LEFT JOIN stacks USING (stack_id) ORDER BY ts"),
            "0 5 2 NULL NULL NULL NULL NULL | 20 40 0 7 poll [main, poll] 1 poll | 70 30 2 NULL "
            "NULL NULL NULL NULL");
  EXPECT_EQ(answer(trace, "FROM cpu_busy ORDER BY ts"),
            "0 5 2 | 5 15 3 | 20 40 2 | 60 10 3 | 70 30 2");
}

TEST(Machine, InterruptsRequestsHitsAndAffinitiesHaveTheirRows) {
  const std::string trace = kTwo + R"(5 affinity 7 0x5 | 30 irq NET_RX dur=10 kind=soft cpu=1 |
      50 request vda write 4096 dur=20 queue=3 by=7 | 60 hit nvme:done {"tag":4} by=9 | 99 end)";
  EXPECT_EQ(answer(trace, "FROM irqs"), "20 10 1 soft NET_RX");
  EXPECT_EQ(answer(trace, "SELECT ts, dur, queue_ns, device, op, bytes, tid FROM block_io"),
            "30 20 3 vda write 4096 7");
  EXPECT_EQ(answer(trace, "SELECT ts, cpu, tid, subsystem, name, fields->>'tag' FROM events"),
            "60 1 9 nvme done 4");
  EXPECT_EQ(answer(trace, "SELECT ts, cpus FROM affinities"), "5 [0, 2]");
}

}  // namespace
}  // namespace dwell::test
