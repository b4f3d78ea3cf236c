// A trace or a sampled recording, a command, and an answer that can be worked out on paper.
#include <fmt/core.h>

#include <array>

#include "base/fd.h"
#include "base/text.h"
#include "reading/reading_fixture.h"
#include "traces/trace.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Why : public ReadingTest {
 protected:
  std::string path(const Words& filters = {}) {
    return output(Words{"why", "--format", "folded"} + filters);
  }
  std::string rows(const std::string& query) {
    return output({"sql", "recording.dwell", query, "--format", "csv"});
  }
};

// main waits on a pipe for middle, which waits on a mutex while holder computes.
constexpr const char* kChain = R"(
    0 thread 1 name=main cpu=0 | 0 thread 2 name=middle cpu=1 | 0 thread 3 name=holder cpu=2 pid=3
    50 sample 1 100 main;prepare | 50 sample 3 100 hold;before
    100 block 1 stack=main;read | 150 sample 2 100 serve;parse
    200 block 2 stack=serve;lock | 300 sample 3 300 hold;compute | 600 sample 3 100 hold;tidy
    1000 wake 2 by=3 | 1000 run 2 | 1050 sample 3 100 hold;after | 1050 sample 2 100 serve;reply
    1100 wake 1 by=2 | 1100 run 1 | 1200 end)";

TEST_F(Why, FollowsWaitsAcrossThreadsAndProcessesToCode) {
  given(traced(kChain));
  EXPECT_EQ(path(),
            "main;main;prepare 200\n"
            "main;main;read;[waits for middle];serve;lock;[waits for holder];hold;compute 600\n"
            "main;main;read;[waits for middle];serve;lock;[waits for holder];hold;tidy 200\n"
            "main;main;read;[waits for middle];serve;parse 100\n"
            "main;main;read;[waits for middle];serve;reply 100\n");
}

TEST_F(Why, ExplainsInWords) {
  given(traced(kChain));
  EXPECT_THAT(output({"why"}),
              HasSubstr(R"(Critical path of main (tid 1): 1.20 us, traced, 100.0% resolved
It ends in: code 100.0%

   66.7%   800 ns  main (tid 1) waits
                     in read ← main
                   for middle (tid 2), which waits
                     in lock ← serve
                   for holder (tid 3), which runs
                     50.0% in compute ← hold
                     16.7% in tidy ← hold
)"));
}

TEST_F(Why, FiltersChooseWhereThePathStartsAndNotWhereItLeads) {
  given(traced(kChain));
  const std::string to_compute = "serve;lock;[waits for holder];hold;compute ";
  EXPECT_EQ(path({"--thread", "middle", "--from", "250ns", "--to", "350ns"}),
            "middle;" + to_compute + "100\n");
  EXPECT_EQ(path({"--intervals", "FROM (VALUES (2, 250, 60), (2, 290, 30)) t(thread_id, ts, dur)"}),
            "middle;" + to_compute + "70\n");
  EXPECT_EQ(path({"--state", "running"}), "main;main;prepare 200\n");
  EXPECT_EQ(path({"--pid", "3", "--to", "100ns"}), "holder;hold;before 100\n");
  EXPECT_EQ(path({"--min-wait", "2us"}), "main;[short waits] 1000\nmain;main;prepare 200\n");
}

// The first process sleeps three times in `call`, while a second one works.
RecordingBuilder master(const std::string& call, const std::array<int, 3>& wakers) {
  RecordingBuilder builder;
  builder.thread(1, "master").thread(2, "worker").sample(2, 0, 300, "serve");
  for (int i = 0; i < 3; ++i) {
    // A waker of 0 was not recorded.
    builder.wait(1, Nanos{100} * i, 100, "main",
                 {.syscall = call,
                  .waker_kind = WakerKind::thread,
                  .waker_tid = wakers.at(i) != 0 ? std::optional(wakers.at(i)) : std::nullopt});
  }
  return builder;
}

TEST_F(Why, StartsInAWorkerIfTheMasterWaitsForWork) {
  given(master("rt_sigsuspend", {0, 2, 0}));
  EXPECT_EQ(path(), "worker;serve 300\n");
  EXPECT_THAT(output({"why"}), AllOf(HasSubstr("master (tid 1) mostly waits for work"),
                                     HasSubstr("dwell why --tid 1 #")));
  EXPECT_THAT(path({"--pid", "1"}), StartsWith("master;"));
  // Most of its sleep ends as a child exits, but clients wake it at the same place.
  given(master("select", {0, 0, 2})
            .wait(1, 300, 700, "main", {.syscall = "select", .waker_tid = 2})
            .sample(2, 300, 700, "serve"));
  EXPECT_EQ(path(), "worker;serve 1000\n");
}

TEST_F(Why, StaysInAMainThreadThatWaitsForItsChildrenOrForAnAnswer) {
  given(master("ppoll", {2, 2, 0}));
  EXPECT_THAT(path(), StartsWith("master;"));
  given(master("recvfrom", {0, 0, 0}));
  EXPECT_THAT(path(), StartsWith("master;"));
}

TEST_F(Why, EndsInDevicesTimersAndLimits) {
  given(traced(R"(0 thread 1 name=main
      0 block 1 stack=nap | 10 wake 1 kind=timer | 10 run 1
      11 block 1 state=iowait stack=sync | 31 wake 1 by=other | 31 run 1
      32 block 1 stack=recv | 62 wake 1 kind=network | 62 run 1
      63 block 1 stack=key | 103 wake 1 kind=irq throttled=1 | 153 run 1 | 153 end)"));
  EXPECT_EQ(
      path(),
      "main;[no stack] 3\nmain;key;[interrupt] 40\nmain;key;[throttling] 50\nmain;nap;[timer] 10\n"
      "main;recv;[network] 30\nmain;sync;[disk] 20\n");
}

TEST_F(Why, NamesWhatHeldTheCpu) {
  given(traced(R"(0 thread 1 name=main | 0 thread 2 name=hog state=runnable
      0 thread 3 name=elsewhere cpu=1 | 50 sample 3 100 idly
      0 run 2 | 50 sample 2 100 spin | 100 run other | 130 run idle | 135 run 1 | 135 end)"));
  EXPECT_EQ(path(),
            "main;[no stack];[no CPU];[held by hog];spin 100\n"
            "main;[no stack];[no CPU];[held by other] 30\n"
            "main;[no stack];[no CPU];[idle CPU] 5\n");
  EXPECT_THAT(output({"why"}), HasSubstr("74.1% held by hog (tid 2) in spin"));
}

TEST_F(Why, GivesTheReasonForEachMissingLink) {
  given(traced(R"(0 thread 1 name=main
      0 block 1 stack=a | 10 run 1
      11 block 1 stack=b | 31 wake 1 by=other | 31 run 1
      32 block 1 stack=c | 62 thread 2 name=late cpu=1 | 70 sample 2 40 work
      102 wake 1 by=2 | 102 run 1 | 103 block 1 stack=d | 200 end)"));
  EXPECT_EQ(path(),
            "main;[no stack] 3\n"
            "main;a;[unknown: no waker was seen] 10\n"
            "main;b;[unknown: the waker was not recorded] 20\n"
            "main;c;[unknown: before the waker's life began] 30\n"
            "main;c;[waits for late];work 40\n"
            "main;d;[unknown: still waiting at the end] 97\n");
  EXPECT_THAT(output({"why"}),
              AllOf(HasSubstr("21.5% resolved"), HasSubstr("dwell why --tid 2 #")));
}

TEST_F(Why, LostEventsAreUnknown) {
  given(traced(R"(0 thread 1 name=main | 0 thread 2 name=waker cpu=1
      0 block 1 stack=read | 60 gap cpu=1 | 60 run 2 cpu=1 | 70 sample 2 40 work
      100 wake 1 by=2 | 100 run 1 | 100 end)"));
  EXPECT_EQ(path(),
            "main;read;[waits for waker];[unknown: events were lost] 60\n"
            "main;read;[waits for waker];work 40\n");
}

TEST_F(Why, AWakersWaitsCountOnlyWhileItIsWaitedFor) {
  given(traced(R"(0 thread 1 name=main | 0 thread 2 name=worker cpu=1
      0 block 2 stack=await_work | 50 sample 1 100 prepare
      100 wake 2 by=1 | 100 run 2 | 100 block 1 stack=await_result | 150 sample 2 100 work
      200 wake 1 by=2 | 200 run 1 | 200 end)"));
  EXPECT_EQ(path(), "main;await_result;[waits for worker];work 100\nmain;prepare 100\n");
}

TEST_F(Why, AWaitWithoutAStackBorrowsOneFromALikeWait) {
  given(traced(R"(0 thread 1 name=main
      0 block 1 stack=nap | 10 wake 1 kind=timer | 10 run 1
      11 block 1 stack=recv | 21 wake 1 kind=network | 21 run 1
      22 block 1 | 52 wake 1 kind=timer | 52 run 1
      53 block 1 | 100 wake 1 kind=disk | 100 run 1 | 100 end)"));
  EXPECT_EQ(path(),
            "main;[no stack] 3\nmain;[no stack];[disk] 47\nmain;nap;[timer] "
            "40\nmain;recv;[network] 10\n");
  EXPECT_THAT(output({"why"}), HasSubstr("a stack in 30.0% of it"));
}

TEST_F(Why, ScalesUpAPartOfTheTimeOfManyBusyThreads) {
  // 300 threads wait throughout for one that sleeps 8,000 times, for three quarters of the time.
  std::string trace = "0 thread 1 name=sleeper";
  for (int tid = 2; tid <= 301; ++tid)
    trace += fmt::format("|0 thread {} name=w state=sleeping", tid);
  for (int us = 0; us < 800'000; us += 100) {
    trace += fmt::format("|{0}us block 1|{1}us wake 1 kind=timer|{1}us run 1", us + 10, us + 85);
  }
  for (int tid = 2; tid <= 301; ++tid) trace += fmt::format("|800ms wake {} by=1", tid);
  given(traced(trace + "|800ms end"));
  EXPECT_THAT(
      output({"why", "--thread", "^w$"}),
      AllOf(HasSubstr("240 s, traced"), HasSubstr("a timer 75.0%"), HasSubstr("Scaled up")));
}

TEST_F(Why, SampledShortWaitsCountByTheirWeight) {
  // Between main's long waits, 3 ms of short ones and 1 ms of running were sampled in 8 ms.
  given(RecordingBuilder()
            .thread(1, "main")
            .thread(2, "helper", 1)
            .wait(1, 0, 2 * kMs, "nap", {.waker_kind = WakerKind::timer})
            .sample(1, 3 * kMs, kMs, "work")
            .wait(1, 4 * kMs, kMs / 10, "ask", {.weight = 3 * kMs, .waker_tid = 2})
            .wait(1, 10 * kMs, 4 * kMs, "nap", {.waker_kind = WakerKind::timer})
            .wait(2, 0, 4 * kMs, "idle", {.waker_tid = 1})
            .sample(2, 4 * kMs, kMs, "help")
            .sample(2, 5 * kMs, kMs, "chores")
            .sample(1, 20 * kMs, 4 * kMs, "later"));
  EXPECT_EQ(path({"--to", "14ms"}),
            "main;ask;[waits for helper];help 6000000\n"
            "main;nap;[timer] 6000000\n"
            "main;work 2000000\n");
}

TEST_F(Why, WithoutATraceRivalsAreThoseThatRanMeanwhile) {
  given(RecordingBuilder()
            .thread(1, "main")
            .thread(2, "hog", 1)
            .wait(1, 0, 10 * kMs, "work",
                  {.state = State::runnable, .runqueue_ns = 10 * kMs, .throttled_ns = 3 * kMs})
            .sample(2, kMs, kMs, "early")
            .sample(2, 4 * kMs, 2 * kMs, "spin"));
  EXPECT_EQ(path(),
            "main;work;[no CPU];[holder not seen] 5000000\n"
            "main;work;[no CPU];[meanwhile hog];spin 2000000\n"
            "main;work;[throttling] 3000000\n");
}

TEST_F(Why, AWaitWhoseRecordIsMissingIsNotBlamedOnCode) {
  RecordingBuilder builder;
  builder.thread(1, "main").sample(1, 0, kMs, "work").thread_of(1).times[State::sleeping] =
      99 * kMs;
  given(builder);
  EXPECT_EQ(path(), "main;[unknown: events were lost] 99000000\nmain;work 1000000\n");
}

TEST_F(Why, WeightsTileTheTimeWhateverTheSamples) {
  RecordingBuilder builder;
  for (int i = 0; i < 7; ++i) builder.sample(1, i, 1000 + 37 * i, "f" + std::to_string(i));
  given(builder);
  Nanos sum = 0;
  const std::string lines = path({"--to", "1003ns"});
  for (const std::string_view line : split(trim(lines), '\n')) {
    sum += parse_integer<Nanos>(line.substr(line.rfind(' ') + 1)).value_or(0);
  }
  EXPECT_EQ(sum, 1003);
}

// Thread N waits for thread N + 1, and the last computes.
RecordingBuilder queue_of(int threads, bool at_one_place) {
  RecordingBuilder builder;
  for (int tid = 1; tid <= threads + 1; ++tid) builder.thread(tid, "worker", 1);
  for (int tid = 1; tid <= threads; ++tid) {
    builder.wait(tid, 0, 100, at_one_place ? "lock" : "f" + std::to_string(tid),
                 {.waker_tid = tid + 1});
  }
  return builder.sample(threads + 1, 0, 100, "compute");
}

TEST_F(Why, AQueueForALockIsOneStep) {
  given(queue_of(200, true));
  EXPECT_EQ(path(), "worker;lock;[waits for worker];compute 100\n");
}

TEST_F(Why, StopsInAChainThatIsTooLong) {
  given(queue_of(40, false));
  EXPECT_THAT(path(), EndsWith(";f32;[unknown: the chain is too long] 100\n"));
  EXPECT_THAT(output({"why"}), HasSubstr("through others for worker (tid 32)"));
  given(queue_of(1500, true));
  EXPECT_THAT(path(), EndsWith("[unknown: the chain is too long] 100\n"));
}

TEST_F(Why, StopsAtACycle) {
  given(RecordingBuilder()
            .thread(1, "a")
            .thread(2, "b")
            .wait(1, 0, 100, "f", {.waker_tid = 2})
            .wait(2, 0, 100, "g", {.waker_tid = 1}));
  EXPECT_EQ(path(), "a;f;[waits for b];g;[unknown: the wakers form a cycle] 100\n");
}

TEST_F(Why, SuggestsCommandsThatTakeNoFileForAnOption) {
  traced(kChain).write(dir_ / "-my run");
  EXPECT_THAT(output({"why", "./-my run"}), HasSubstr("dwell why './-my run' --slowest"));
  EXPECT_THAT(attempt({"why", "--tid", "9", "--", "-my run"}).err,
              HasSubstr("dwell sql './-my run' 'FROM threads'"));
}

TEST_F(Why, WritesJsonAndAFlameGraph) {
  given(traced(kChain));
  EXPECT_THAT(
      output({"why", "--format", "json", "--tid", "2", "--from", "250ns", "--to", "350ns"}),
      HasSubstr(R"("total_ns":100,"resolved_ns":100,"estimated_ns":0,"followed":1.0,)"
                R"("causes":[{"ns":100,"cause":"code"}],"chains":[{"ns":100,"cause":"code",)"
                R"("steps":[{"thread":"middle","tid":2,"several":false,"state":"sleeping",)"));
  output({"why", "-o", "why.svg"});
  EXPECT_THAT(read_file(dir_ / "why.svg").value_or(""),
              AllOf(HasSubstr("<title>[waits for holder]\n800 ns"), HasSubstr("100.0% resolved")));
  EXPECT_EQ(attempt({"why", "-o", "why.png"}).status, 2);
}

TEST_F(Why, SaysWhenThereAreNoWakersOrNoTime) {
  given(RecordingBuilder().meta("backend", "perf").sample(1, 0, 100, "main"));
  const Outcome rootless = attempt({"why"});
  EXPECT_EQ(rootless.status, 1);
  EXPECT_THAT(rootless.err, AllOf(HasSubstr("needs wake-ups"), HasSubstr("--backend bpf")));
  given(traced(kChain));
  for (const char* format : {"text", "json", "folded", "svg"}) {
    const Outcome empty = attempt({"why", "--from", "1s", "--format", format});
    EXPECT_EQ(empty.status, 0) << empty;
    EXPECT_THAT(empty.err, HasSubstr("matches --from 1s"));
  }
}

// Ten requests of 1 ms, 100 ms apart. Each polls once itself, and the seventh waits for a lock too.
RecordingBuilder requests() {
  RecordingBuilder builder;
  builder.thread(1, "server").thread(2, "indexer", 1);
  const RecordingBuilder::WaitOptions poll{.syscall = "poll", .waker_kind = WakerKind::network};
  for (Nanos request = 0, ts = 0; request <= 10; ++request) {
    builder.wait(1, ts, (request + 1) * 100 * kMs - ts, "main;next", poll);
    ts = (request + 1) * 100 * kMs;
    if (request == 10) break;
    builder.sample(1, ts, kMs / 2, "main;handle;parse");
    builder.wait(1, ts + kMs / 2, kMs / 2, "main;handle;ask", poll);
    ts += kMs;
    if (request != 6) continue;
    builder.wait(1, ts, 50 * kMs, "main;handle;search", {.waker_tid = 2});
    builder.sample(2, ts, 50 * kMs, "rebuild");
    ts += 50 * kMs;
  }
  return builder;
}

TEST_F(Why, SetsTheSlowestBusyPeriodsBesideTheMedian) {
  given(requests());
  EXPECT_EQ(rows("SELECT dur, count(*) AS n FROM busy_periods GROUP BY ALL ORDER BY dur"),
            "dur,n\n1000000,9\n51000000,1\n");
  EXPECT_THAT(
      output({"why", "--slowest"}),
      AllOf(HasSubstr("10 busy periods of server (tid 1) between waits in next ← main"),
            HasSubstr(R"(
 50.0 ms        -  server (tid 1) waits
                     in search ← handle ← main
                   for indexer (tid 2), which runs
                     50.0 ms in rebuild
 1.00 ms  1.00 ms  2 other chains
)"),
            HasSubstr("dwell why --tid 1 --from 0.7s --to 0.751s\n"), Not(HasSubstr("too short"))));
  EXPECT_EQ(path({"--slowest"}), path({"--tid", "1", "--from", "0.7s", "--to", "0.751s"}));
  EXPECT_THAT(output({"why", "--slowest", "--format", "json"}),
              HasSubstr(R"("differences":[{"slowest_ns":50000000,"median_ns":0,"cause":"code")"));
}

TEST_F(Why, TakesIntervalsThatOverlapFromAQuery) {
  given(requests());
  EXPECT_THAT(
      output({"why", "--slowest", "--intervals",
              "SELECT 0 AS thread_id, 701000000 AS ts, unnest([1, 1, 1, 30]) * 1000000 AS dur"}),
      AllOf(HasSubstr("4 intervals of server"), HasSubstr("30.0 ms  1.00 ms  server")));
  EXPECT_THAT(attempt({"why", "--slowest", "--intervals", "SELECT 1"}).err,
              HasSubstr("the columns thread_id, ts and dur"));
  EXPECT_THAT(attempt({"why", "--slowest", "--thread", "indexer"}).err, HasSubstr("--intervals"));
}

TEST_F(Why, ATracePartsRequestsAtCallsThatDidNotSleep) {
  std::string trace = "0 thread 1 name=server";
  const auto sleep_in_poll = [&](int ts) {
    trace += fmt::format(
        "| {0} enter 1 poll 7 | {0} block 1 stack=main;next | {1} wake 1 kind=network"
        "| {1} run 1 | {1} exit 1 1 stack=main;next",
        ts, ts + 100);
  };
  sleep_in_poll(0);
  trace += "| 110 enter 1 poll 8 | 115 exit 1 1 | 130 enter 1 poll 7 | 131 exit 1 1";
  sleep_in_poll(200);
  given(traced(trace + "| 400 end"));
  EXPECT_EQ(rows("SELECT ts, dur FROM busy_periods ORDER BY ts"), "ts,dur\n100,30\n131,69\n");
}

}  // namespace
}  // namespace dwell::test
