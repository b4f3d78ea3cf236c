// Threads, waits, wakers, locks and losses: events in, an SQL answer out.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "ingest/feed.h"
#include "model/frame_names.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kTimes =
    "SELECT thread_id, state, ns FROM thread_time WHERE ns > 0 ORDER BY ALL";
constexpr const char* kWeights =
    "SELECT state, frames[1], sum(weight) FROM samples JOIN stacks USING (stack_id) "
    "GROUP BY ALL ORDER BY ALL";

StateTimes times(std::initializer_list<std::pair<State, Nanos>> parts) {
  StateTimes totals;
  for (const auto& part : parts) totals[part.first] = part.second;
  return totals;
}

Wait futex_wait(Nanos ts, Tid tid, std::uint64_t address) {
  return {.ts = ts,
          .dur = 1,
          .weight = 1,
          .tid = tid,
          .syscall = Syscall{.number = SYS_futex, .first_argument = address}};
}

TEST(Threads, AReusedTidIsANewThread) {
  Feed feed({}, 1000);
  feed(ThreadStart{1000, Pid{7}, Tid{7}, "first"});
  feed(ThreadName{Tid{7}, "renamed"});
  feed(ThreadTimes{1100, Tid{7}, times({{State::running, 100}}), true});
  feed(ThreadStart{1200, Pid{6}, Tid{7}, "second"});
  feed(ThreadTimes{1250, Tid{7}, times({{State::sleeping, 50}}), true});
  feed.finish(1300);
  EXPECT_THAT(
      feed.rows("SELECT thread_id, pid, tid, name, start_ts, end_ts FROM threads ORDER BY 1"),
      ElementsAre("1 7 7 renamed 0 100", "2 6 7 second 200 250"));
  EXPECT_THAT(feed.rows("SELECT key, value FROM meta "
                        "WHERE key IN ('duration_ns', 'start_monotonic_ns') ORDER BY key"),
              ElementsAre("duration_ns 300", "start_monotonic_ns 1000"));
}

TEST(Threads, AShortfallIsUnknownInTotalsAndInSamples) {
  Feed feed;
  feed(ThreadStart{0, kPid, kTid, "t"});
  feed(ThreadTimes{50, kTid, {}});  // Later totals explain this.
  feed(Sample{0, 10, kTid, State::unknown, {.placeholder = frame_names::kLost}});
  feed(ThreadTimes{100, kTid, times({{State::running, 60}, {State::unknown, 10}}), true});
  feed.finish(100);
  EXPECT_THAT(feed.rows(kTimes), ElementsAre("1 running 60", "1 unknown 40"));
  EXPECT_THAT(feed.rows(kWeights), ElementsAre("unknown [lost] 10", "unknown [no stack] 30"));
}

TEST(Threads, OneWhoseLastTotalsAreLostLivesToTheEnd) {
  Feed feed;
  feed(ThreadStart{0, kPid, kTid, "t"});
  feed(Sample{0, 40, kTid});
  feed(ThreadTimes{40, kTid, times({{State::running, 40}})});
  feed(Sample{40, 25, kTid});
  feed.finish(100);
  EXPECT_THAT(feed.rows(kTimes), ElementsAre("1 running 40", "1 unknown 60"));
  EXPECT_THAT(feed.rows(kWeights), ElementsAre("running [no stack] 65", "unknown [lost] 35"));
}

TEST(Waits, AreClippedToTheStart) {
  Feed feed({}, 1000);
  feed(ThreadStart{0, kPid, kTid, "t"});
  feed(Wait{.ts = 100, .dur = 200, .weight = 200, .tid = kTid});
  feed(Wait{.ts = 400, .dur = 700, .weight = 700, .tid = kTid, .runqueue_ns = 150});
  feed(Wait{.ts = 1200,
            .dur = 50,
            .weight = 500,
            .tid = kTid,
            .state = State::iowait,
            .syscall = Syscall{.number = SYS_fsync},
            .ended = false});
  feed.finish(1250);
  EXPECT_THAT(feed.rows("SELECT ts, dur, weight, state, runqueue_ns, syscall, lock_id, ended "
                        "FROM waits ORDER BY ts"),
              ElementsAre("0 100 100 sleeping 100 NULL NULL true",
                          "200 50 500 iowait NULL fsync NULL false"));
}

TEST(Wakers, TheKernelFramesTellTheCauseFromTheBystander) {
  const std::vector<Words> stacks{
      {"bpf_prog_1_waking", "bpf_trace_run1", "try_to_wake_up", "futex_wake", "do_syscall_64"},
      {"hrtimer_wakeup", "sysvec_apic_timer_interrupt", "asm_sysvec_apic_timer_interrupt", "copy"},
      {"bio_endio", "handle_softirqs", "common_interrupt", "asm_common_interrupt", "tcp_v4_rcv"},
      {"tty_wakeup", "common_interrupt", "handle_softirqs", "__dev_queue_xmit"},
      {"tcp_v4_rcv", "handle_softirqs", "do_softirq", "__dev_queue_xmit", "tcp_sendmsg"},
      {"tcp_v4_rcv", "handle_softirqs", "do_softirq", "release_sock"},
      {"call_timer_fn", "__do_softirq", "do_softirq", "__dev_queue_xmit"},
      {"sock_def_readable", "unix_stream_sendmsg"}};
  const Plugin alpha("alpha");
  const std::uint64_t ip = alpha.function(0x10000);
  Feed feed;
  feed(alpha.mapped(0, Pid{9}, 0x10000));
  feed(ThreadStart{0, kPid, kTid, "sleeper"});
  feed(ThreadStart{0, Pid{9}, Tid{9}, "current"});
  Nanos ts = 0;
  for (const Words& functions : stacks) {
    const RawStack stack{.user_addresses = {&ip, 1}, .kernel_addresses = feed.kernel(functions)};
    feed(Wait{
        .ts = ts++, .dur = 1, .weight = 1, .tid = kTid, .waker = {{Pid{9}, Tid{9}, {}, stack}}});
  }
  feed.finish(ts);
  EXPECT_THAT(
      feed.rows("SELECT waker_kind, waker_tid, replace(array_to_string(frames, ';'), '_[k]', '') "
                "FROM waits JOIN stacks ON stacks.stack_id = waker_stack_id ORDER BY ts"),
      ElementsAre(
          "thread 9 in_alpha;do_syscall_64;futex_wake;try_to_wake_up",
          "timer NULL asm_sysvec_apic_timer_interrupt;sysvec_apic_timer_interrupt;hrtimer_wakeup",
          "disk NULL asm_common_interrupt;common_interrupt;handle_softirqs;bio_endio",
          "irq NULL common_interrupt;tty_wakeup",
          "network 9 in_alpha;tcp_sendmsg;__dev_queue_xmit;do_softirq;handle_softirqs;tcp_v4_rcv",
          "network NULL handle_softirqs;tcp_v4_rcv", "timer NULL __do_softirq;call_timer_fn",
          "thread 9 in_alpha;unix_stream_sendmsg;sock_def_readable"));
  EXPECT_THAT(feed.rows("SELECT address FROM locations JOIN modules USING (module_id) "
                        "WHERE path = '[kernel]' GROUP BY ALL"),
              ElementsAre("NULL"));
}

TEST(Wakers, NothingIsKeptOfOneThatIsNoTarget) {
  Feed feed;
  feed(ThreadStart{0, kPid, kTid, "t"});
  Nanos ts = 0;
  for (const Words& functions :
       {Words{"pipe_write"}, Words{"hrtimer_wakeup", "sysvec_x", "idle"}}) {
    const RawStack stack{.kernel_addresses = feed.kernel(functions),
                         .placeholder = frame_names::kOther};
    feed(Wait{.ts = ts++, .dur = 1, .weight = 1, .tid = kTid, .waker = Waker{.stack = stack}});
  }
  feed.finish(ts);
  EXPECT_THAT(feed.rows("SELECT waker_kind, waker_tid, array_to_string(frames, ';') "
                        "FROM waits JOIN stacks ON stacks.stack_id = waker_stack_id ORDER BY ts"),
              ElementsAre("thread NULL [other]", "timer NULL sysvec_x_[k];hrtimer_wakeup_[k]"));
}

TEST(Wakers, MayHaveEndedAndPassedOnTheirTid) {
  Feed feed;
  feed(ThreadStart{0, kPid, kTid, "sleeper"});
  feed(ThreadStart{0, kPid, Tid{9}, "waker"});
  feed(ThreadTimes{50, Tid{9}, {}, true});
  feed(ThreadStart{60, kPid, Tid{9}, "successor"});
  feed(Wait{.dur = 100, .weight = 100, .tid = kTid, .runqueue_ns = 55, .waker = {{kPid, Tid{9}}}});
  feed.finish(100);
  EXPECT_THAT(feed.rows("SELECT waker_kind, name FROM wait_rows "
                        "JOIN threads ON threads.thread_id = waker_thread_id"),
              ElementsAre("thread waker"));
}

TEST(KernelFrames, WithHiddenSymbolsAreOneFrameAndOneWarning) {
  const ScratchDir dir;
  Feed feed([&](PipelineOptions& options) {
    options.kallsyms = dir.write("hidden", "0000000000000000 T schedule\n");
  });
  const RawStack stack{.kernel_addresses = feed.kernel({"schedule", "do_nanosleep"})};
  feed(ThreadStart{0, kPid, kTid, "t"});
  feed(
      Wait{.dur = 9, .weight = 9, .tid = kTid, .stack = stack, .waker = {{kPid, kTid, {}, stack}}});
  testing::internal::CaptureStderr();
  feed.finish(9);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("CAP_SYSLOG"));
  EXPECT_THAT(feed.rows("SELECT frames[1], len(frames), complete, waker_kind, waker_tid "
                        "FROM waits JOIN stacks USING (stack_id)"),
              ElementsAre("[kernel]_[k] 1 true NULL NULL"));
}

TEST(Locks, PrivateOnesBelongToAProgramAndSharedOnesToAFile) {
  const auto shared = [](Nanos ts, Pid pid, std::uint64_t start, std::uint64_t offset) {
    return Mapping{ts, pid, ProcessAddress{start}, 0x2000, FileOffset{offset}, 1, 77, false, true};
  };
  Feed feed;
  feed(shared(0, kPid, 0x10000, 0));
  feed(shared(0, kOtherPid, 0x50000, 0x1000));
  feed(Mapping{.ts = 6, .pid = kPid, .start = ProcessAddress{0x11000}, .size = 0x1000});
  feed(Exec{8, kOtherPid});
  feed(ThreadStart{0, kPid, kTid, "a"});
  feed(ThreadStart{0, kPid, Tid{3}, "a2"});
  feed(ThreadStart{0, kOtherPid, kOtherTid, "b"});
  feed(futex_wait(1, kTid, 0x900));
  feed(futex_wait(2, Tid{3}, 0x900));
  feed(futex_wait(3, kOtherTid, 0x900));
  feed(futex_wait(4, kTid, 0x11008));
  feed(futex_wait(5, kOtherTid, 0x50008));
  feed(futex_wait(7, kTid, 0x11008));
  feed(futex_wait(9, kOtherTid, 0x900));
  feed.finish(10);
  EXPECT_THAT(
      feed.rows("SELECT lock_id, shared FROM waits JOIN locks USING (lock_id) ORDER BY ts"),
      ElementsAre("1 false", "1 false", "2 false", "3 true", "3 true", "4 false", "5 false"));
}

std::uint32_t zeroed_locks[1 << 16];
std::uint32_t initialised_lock = 1;

TEST(Locks, InGlobalsHaveTheirNames) {
  const Pid self{getpid()};
  Feed feed;
  feed.report_mappings_of(self);
  feed(ThreadStart{0, self, kTid, "t"});
  const auto on_heap = std::make_unique<std::uint32_t>();
  for (const std::uint32_t* lock : {&initialised_lock, &zeroed_locks[0x8000], on_heap.get()}) {
    feed(futex_wait(0, kTid, reinterpret_cast<std::uint64_t>(lock)));
  }
  feed.finish(1);
  EXPECT_THAT(feed.rows("SELECT name FROM locks ORDER BY lock_id"),
              ElementsAre(testing::EndsWith("initialised_lock"),
                          testing::EndsWith("zeroed_locks+0x20000"), "NULL"));
}

TEST(Losses, AddUpByCause) {
  Feed feed;
  feed(Loss{"full ring", 2, "slow down"});
  feed(Loss{"full ring", 3, "slow down"});
  feed(Loss{"nothing", 0, ""});
  feed(Sample{0, 1, kTid});
  feed.finish(1);
  EXPECT_THAT(feed.rows("SELECT cause, count FROM losses ORDER BY cause"),
              ElementsAre("full ring 5", "stacks of a thread whose start was not seen 1"));
  EXPECT_EQ(feed.pipeline().totals().losses.size(), 2U);
}

TEST(Losses, WhatOverflowsTheQueueIsCountedAndKeepsItsTime) {
  Feed feed([](PipelineOptions& options) { options.queue_bytes = 4096; });
  feed(ThreadStart{0, kPid, kTid, "t"});
  for (Nanos ts = 0; ts < 10'000; ts += 10) {
    feed(Wait{.ts = ts, .dur = 10, .weight = 10, .tid = kTid, .runqueue_ns = 3});
  }
  feed(ThreadTimes{10'000, kTid, times({{State::sleeping, 7000}, {State::runnable, 3000}}), true});
  feed.finish(10'000);
  EXPECT_THAT(feed.rows("SELECT state, sum(weight) FROM samples GROUP BY ALL ORDER BY ALL"),
              ElementsAre("runnable 3000", "sleeping 7000"));
  EXPECT_THAT(feed.rows("SELECT count > 900, count + (SELECT count(*) FROM waits) FROM losses"),
              ElementsAre("true 1000"));
}

TEST(Pipeline, CommitsAsItGoes) {
  const ScratchDir dir;
  const std::string file = dir / "cut short.dwell";
  {
    Pipeline pipeline({.output = file});
    pipeline.sink().fact("backend", "test");
    pipeline.sink().begin(0);
    pipeline.sink().on(ThreadStart{0, kPid, kTid, "t"});
    pipeline.sink().on(ThreadTimes{70, kTid, times({{State::running, 70}})});
    ASSERT_TRUE(eventually([&] {
      pipeline.tick();
      return access(file.c_str(), F_OK) == 0;
    }));
  }
  const Recording recording(file);
  EXPECT_EQ(recording.meta("backend"), "test");
  EXPECT_EQ(recording.meta("duration_ns"), "70");
  EXPECT_EQ(recording.query("SELECT end_ts FROM threads").integer(0, 0), 70);
}

TEST(Pipeline, ThatFailsToStartLeavesAnOlderRecordingAlone) {
  Feed older;
  older.finish(5);
  const std::optional<std::string> before = read_file(older.file());
  {
    Pipeline pipeline({.output = older.file()});
    pipeline.tick();
    pipeline.sink().begin(0);
    pipeline.sink().on(ThreadStart{0, Pid{7}, Tid{7}, "held"});
  }
  EXPECT_TRUE(read_file(older.file()) == before);
  EXPECT_THAT(run({"find", older.file() + ".old"}).out, IsEmpty());
}

}  // namespace
}  // namespace dwell::test
