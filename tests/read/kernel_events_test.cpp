// What the readers of traces share: from tracepoints to states, waits and calls.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "read/imported.h"
#include "read/kernel/task_state.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

// A line is "MICROSECONDS CPU TID EVENT: PAYLOAD", or "MICROSECONDS CPU TID STATE NEXT_TID".
Imported ftrace(std::string_view lines) {
  std::string text = "# tracer: nop\n";
  for (std::string_view line : split(trim(lines), '\n')) {
    const int time = std::stoi(std::string(take_word(line)));
    const std::string_view cpu = take_word(line);
    const std::string_view tid = take_word(line);
    text += fmt::format("  t{0}-{0} [00{1}] 5.{2:06}: ", tid, cpu, time);
    if (line.find_first_of(":(>") != std::string_view::npos) {
      text.append(trim(line)).append("\n");
      continue;
    }
    const std::string_view state = take_word(line);
    text += fmt::format(
        "sched_switch: prev_comm=t{0} prev_pid={0} prev_prio=120 prev_state={1} ==> "
        "next_comm=t{2} next_pid={2} next_prio=120\n",
        tid, state, trim(line));
  }
  return Imported::of_bytes(text);
}

std::string state_in(std::string_view release, std::int64_t bits) {
  timeline::TaskStates states;
  states.set_release(release);
  const std::optional<State> state = states.of_bits(bits, false, false).state;
  return state ? std::string(name_of(*state)) : "dead";
}

TEST(KernelEvents, StateBitsAreThoseOfTheKernelThatWroteThem) {
  for (const char* release : {"3.4.0", "4.4.0-21-generic", "6.1.0"}) {
    EXPECT_EQ(state_in(release, 0), "runnable");
    EXPECT_EQ(state_in(release, 1), "sleeping");
    EXPECT_EQ(state_in(release, 2), "blocked");
    EXPECT_EQ(state_in(release, 4), "stopped");
    EXPECT_EQ(state_in(release, 16), "dead");
  }
  EXPECT_EQ(state_in("4.4.0", 64), "dead");
  EXPECT_EQ(state_in("6.1.0", 64), "sleeping");  // Parked.
  EXPECT_EQ(state_in("3.4.0", 512), "runnable");
  EXPECT_EQ(state_in("4.4.0", 512), "sleeping");
  EXPECT_EQ(state_in("4.4.0", 130), "blocked");    // Killable.
  EXPECT_EQ(state_in("4.4.0", 1026), "sleeping");  // An idle kernel thread.
  EXPECT_EQ(state_in("4.4.0", 2048), "runnable");
  EXPECT_EQ(state_in("6.1.0", 128), "sleeping");
  EXPECT_EQ(state_in("6.1.0", 256), "runnable");
}

TEST(KernelEvents, AnIdleTaskThatSeemsToSleepShowsThatTheBitsAreOneTooHigh) {
  timeline::TaskStates states;
  states.set_release("4.15.0");
  states.of_bits(1, true, false);
  EXPECT_EQ(states.of_bits(1, false, false).state, State::runnable);
  EXPECT_EQ(states.of_bits(2, false, false).state, State::sleeping);
  EXPECT_EQ(states.of_bits(4, false, false).state, State::blocked);
}

TEST(KernelEvents, PidZeroIsEachCpusIdleTask) {
  const Imported file = ftrace(R"(
      0 0 7 S 0
      10 1 8 D 0
      30 1 0 R 7
      50 0 0 R 8)");
  EXPECT_EQ(file.answer("SELECT tid FROM threads ORDER BY tid"), "7 | 8");
  EXPECT_EQ(file.answer("SELECT cpu, ts, dur, last_tid FROM idle_gaps ORDER BY ts"),
            "0 0 50000 7 | 1 10000 20000 8");
  EXPECT_EQ(file.answer("SELECT tid, dur, state FROM waits ORDER BY ts"),
            "7 30000 sleeping | 8 40000 blocked");
}

TEST(KernelEvents, ACallCountsOnceInEitherFamilyOfEventsOrInBoth) {
  const std::string numbered[] = {"10 0 7 sys_enter: NR 202 (7f0000001000, 81, 1, 0, 0, 0)\n",
                                  "30 0 7 sys_exit: NR 202 = -11\n"};
  const std::string named[] = {
      "10 0 7 sys_futex(uaddr: 7f0000001000, op: 81, val: 1, utime: 0, uaddr2: 0, val3: 0)\n",
      "30 0 7 sys_futex -> 0xfffffffffffffff5\n"};
  for (const std::string& lines : {numbered[0] + numbered[1], named[0] + named[1],
                                   numbered[0] + named[0] + named[1] + numbered[1]}) {
    EXPECT_EQ(ftrace(lines).answer("SELECT name, dur, args[1], ret FROM syscalls"),
              "futex 20000 139637976731648 -11")
        << lines;
  }
}

TEST(KernelEvents, AWakeWithinAHandlerIsTheInterruptsAndNotTheThreads) {
  const Imported file = ftrace(R"(
      0 0 7 D 8
      5 0 8 block_rq_issue: 8,0 R 4096 () 2048 + 8 [t8]
      10 0 8 softirq_entry: vec=4 [action=BLOCK]
      11 0 8 block_rq_complete: 8,0 R () 2048 + 8 [0]
      12 0 8 sched_waking: comm=t7 pid=7 prio=120 target_cpu=000
      13 0 8 sched_wakeup: comm=t7 pid=7 prio=120 target_cpu=000
      14 0 8 softirq_exit: vec=4 [action=BLOCK]
      20 0 8 R+ 7
      25 0 7 S 8)");
  EXPECT_EQ(
      file.answer(
          "SELECT tid, dur, state, runqueue_ns, waker_kind, waker_tid FROM waits ORDER BY ts"),
      "7 20000 iowait 8000 disk NULL | 8 5000 runnable 5000 NULL NULL");
}

TEST(KernelEvents, AMissingSwitchInIsUnknownTimeAndNoLongSleep) {
  const Imported file = ftrace(R"(
      0 0 0 R 7
      10 0 7 S 0
      90 0 7 S 0
      100 0 0 R 7)");
  EXPECT_EQ(file.answer("SELECT state, dur FROM spans ORDER BY ts"),
            "running 10000 | unknown 80000 | sleeping 10000");
  EXPECT_THAT(file.losses(), HasSubstr("stretches of unknown state"));
}

TEST(KernelEvents, AReusedTidIsANewThread) {
  const Imported file = ftrace(R"(
      0 0 8 R 7
      10 0 7 X 8
      20 0 8 sched_process_fork: comm=t8 pid=8 child_comm=t8 child_pid=7
      30 0 8 S 7
      40 0 7 S 0)");
  EXPECT_EQ(file.answer("SELECT start_ts, end_ts FROM threads WHERE tid = 7 ORDER BY 1"),
            "0 10000 | 20000 40000");
}

TEST(KernelEvents, ACallWithoutItsExitIsClippedAndCounted) {
  const Imported file = ftrace(R"(
      10 0 7 sys_close(fd: 3)
      50 0 7 sys_close(fd: 4)
      52 0 7 sys_close -> 0x0)");
  EXPECT_EQ(file.answer("SELECT dur, clipped FROM syscalls ORDER BY ts"),
            "40000 true | 2000 false");
  EXPECT_THAT(file.losses(), testing::HasSubstr("without an exit"));
}

}  // namespace
}  // namespace dwell::test
