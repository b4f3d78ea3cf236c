#include <fmt/core.h>

#include "base/fd.h"
#include "utilisation/traced_fixture.h"

namespace dwell::test {
namespace {

using IdleViews = TracedTest;
using IdleCommand = TracedTest;

const std::string kTwo = "0 thread 1 cpu=0 name=main | 0 thread 2 cpu=1 name=worker |";
const std::string kStretches = "SELECT ms(ts), ms(dur) FROM idle_stretches ORDER BY stretch_id";
const std::string kCauses =
    "SELECT cpu, thread_id, syscall, leaf(c.path_id), ms(ns) FROM idle_causes c ORDER BY ALL";

// The second CPU is idle for that time.
std::string nap(int from_us, int to_us) {
  return fmt::format("{0}us block 2 | {1}us wake 2 | {1}us run 2 |", from_us, to_us);
}

// Thread 1 has CPU 0, and a worker each of the others. Phase i begins at 200 ms times i, plus 50.
struct Phases {
  explicit Phases(int count) : cpus(count), text("0 thread 1 cpu=0 name=main\n") {
    for (int cpu = 1; cpu < cpus; ++cpu) {
      text += fmt::format("0 thread {} cpu={} name=worker-{}\n", cpu + 1, cpu, cpu);
    }
  }

  Phases& serial(int ms, const std::string& function) {
    const int from = 200 * phases++ + 50;
    for (int cpu = 1; cpu < cpus; ++cpu) {
      text += fmt::format("{0}ms enter {1} {2} | {0}ms block {1} stack=work;{3}\n", from, cpu + 1,
                          cpu % 2 == 1 ? "futex" : "pselect6", cpu % 2 == 1 ? "take" : "listen_to");
    }
    text += fmt::format("{}ms sample 1 {}ms main;{}\n", from, ms, function);
    for (int tid = 2; tid <= cpus; ++tid) {
      text += fmt::format("{0}ms wake {1} | {0}ms run {1} | {0}ms exit {1} 0\n", from + ms, tid);
    }
    return *this;
  }

  std::string end() const { return text + fmt::format("{}ms end", 200 * phases); }

  int cpus;
  int phases = 0;
  std::string text;
};

TEST_F(IdleViews, MostMeansOverHalfOrOneOfTwo) {
  for (const auto& [cpus, most] : {std::pair{1, "0"}, {2, "1"}, {4, "1"}, {5, "2"}, {32, "15"}}) {
    given_trace(Phases(cpus).serial(10, "plan").end());
    EXPECT_EQ(rows("SELECT most_busy FROM idle_limits"), most) << cpus;
  }
}

TEST_F(IdleViews, ABlipDoesNotSplitAStretchAndALongerBurstDoes) {
  given_trace(kTwo + nap(10'000, 20'000) + nap(30'000, 50'000) + nap(51'000, 70'000) + "99ms end");
  EXPECT_EQ(rows(kStretches), "30 40 | 10 10");
}

TEST_F(IdleViews, BriefRestsOfABusyMachineAreNoStretch) {
  std::string trace = kTwo;
  for (int us = 100; us < 20'000; us += 100) trace += nap(us, us + 20);
  given_trace(trace + "20ms end");
  EXPECT_EQ(rows(kStretches), "");
}

TEST_F(IdleViews, BriefWakeUpsOfAnIdleMachineLeaveOneStretch) {
  std::string trace = kTwo;
  for (int us = 10'000; us < 30'000; us += 100) trace += nap(us, us + 80);
  given_trace(trace + "40ms end");
  EXPECT_EQ(rows(kStretches), "10 20");
}

TEST_F(IdleViews, RowsOfAnyLengthMeetThePeriodsThatTheyOverlap) {
  given_trace(kTwo + "1ms end");
  EXPECT_EQ(rows(R"(
      WITH items AS (SELECT (hash(i) % 9e9::BIGINT)::BIGINT AS ts, (1::BIGINT << i % 34) - i % 2 + 1 AS dur
                     FROM range(3000) t(i)),
           periods AS (SELECT i AS period_id, i * 299999999 AS ts, 1::BIGINT << i AS dur FROM range(30) t(i)),
           plain AS (SELECT least(a.ts + a.dur, b.ts + b.dur) - greatest(a.ts, b.ts) AS ns
                     FROM items a, periods b WHERE ns > 0)
      SELECT count(*) > 1000, [count(*), sum(ns)] = (SELECT [count(*), sum(ns)] FROM plain)
      FROM rows_during(items, periods))"),
            "true true");
}

TEST_F(IdleViews, ABorrowedCpuIsPutDownToTheLastTargetThatLeftIt) {
  given_trace(kTwo +
              "10ms enter 2 poll | 10ms block 2 stack=work;serve | 20ms run other cpu=1 |"
              "21ms run idle cpu=1 | 40ms end");
  EXPECT_EQ(rows(kCauses), "1 2 poll serve 29");
}

TEST_F(IdleViews, AlsoIfTheBorrowerTookOverAtOnceAndTheWaitWasNotSampled) {
  given_trace(kTwo +
              "1ms enter 2 read | 1ms block 2 stack=work;load | 1100us wake 2 | 1100us run 2 |"
              "2ms exit 2 0 | 10ms enter 2 poll | 10ms block 2 next=other | 11ms run idle cpu=1 |"
              "40ms end");
  EXPECT_EQ(rows(kCauses), "1 2 poll NULL 29");
}

TEST_F(IdleViews, AKernelThreadThatIsRecordedStillOnlyBorrows) {
  given_trace(
      kTwo +
      "10ms enter 2 poll | 10ms block 2 stack=work;serve | 20ms thread 3 cpu=1 state=runnable |"
      "20ms run 3 | 21ms block 3 stack=ret_from_fork_[k];kthread_[k] | 40ms end");
  EXPECT_EQ(rows(kCauses), "1 2 poll serve 29");
}

TEST_F(IdleViews, AWaitThatWasNotSampledTakesTheThreadsStackInThatCall) {
  given_trace(kTwo +
              "10ms enter 2 poll | 10ms block 2 stack=work;serve | 20ms wake 2 | 20ms run 2 |"
              "20ms exit 2 0 | 21ms enter 2 poll | 21ms block 2 | 40ms end");
  EXPECT_EQ(rows(kCauses), "1 2 poll serve 29");
}

TEST_F(IdleViews, AThreadFoundAsleepHasItsCpuAndAnUnusedCpuHasNobody) {
  given_trace(
      "0 thread 1 cpu=0 | 0 run idle cpu=1 | 0 run idle cpu=2 |"
      "1us thread 2 cpu=1 state=sleeping stack=work;serve | 1us enter 2 poll clipped=1 | 40ms end");
  EXPECT_EQ(rows(kCauses), "1 2 poll serve 40 | 2 NULL NULL NULL 40");
}

const std::string kQueued =
    kTwo +
    "10ms block 2 | 10ms sample 1 5ms main;parse | 15ms sample 1 15ms main;plan |"
    "20ms wake 2 to=0 | 50ms migrate 2 to=1 | 50ms run 2 | 60ms end";

TEST_F(IdleViews, ActivityIsExactAndSharedAmongTheSamples) {
  given_trace(kQueued);
  EXPECT_EQ(
      rows("SELECT thread_id, state, leaf(a.path_id), ms(ns) FROM idle_activity a ORDER BY ALL"),
      "1 running parse 10 | 1 running plan 30 | 2 runnable NULL 30");
}

TEST_F(IdleCommand, FoldsAlikeStretchesAndCountsTheCpusByCallAndStack) {
  given_trace(Phases(32).serial(100, "plan").serial(120, "merge").serial(80, "plan").end());
  EXPECT_EQ(output({"idle"}), R"(recording.dwell
At most 15 of 32 CPUs busy for 300 ms of 600 ms (50.0%), in 3 stretches.

1 stretch: 120 ms at 0.250 s
  running   1.0 merge  [main]
  idle       31 CPUs: 16 in futex, 15 in pselect6
             16 in futex  take ← work  [16 × worker-*]
             15 in pselect6  listen_to ← work  [15 × worker-*]
  runnable      nothing

2 stretches, 180 ms in all: 100 ms at 0.050 s, 80.0 ms at 0.450 s
  running   1.0 plan  [main]
  idle       31 CPUs: 16 in futex, 15 in pselect6
             16 in futex  take ← work  [16 × worker-*]
             15 in pselect6  listen_to ← work  [15 × worker-*]
  runnable      nothing

Dig in: dwell report --from 0.25s --to 0.37s
)");
}

TEST_F(IdleCommand, KeepsToOneScreenUnlessAskedForEach) {
  Phases phases(4);
  for (int i = 0; i < 10; ++i) phases.serial(100 - i, fmt::format("step{}", i));
  given_trace(phases.end());
  const std::string text = output({"idle"});
  EXPECT_LE(lines_of(text), 24) << text;
  EXPECT_THAT(text, HasSubstr("8 other stretches, 756 ms in all; --each lists them"));
  EXPECT_THAT(output({"idle", "--each"}), HasSubstr("step9"));
}

TEST_F(IdleCommand, TellsOfThreadsThatWereRunnableMeanwhile) {
  given_trace(kQueued);
  EXPECT_THAT(output({"idle"}), ContainsRegex("runnable  0.8 .*\\[worker\\]"));
}

TEST_F(IdleCommand, TakesTheFiltersAndItsOwnLimits) {
  given_trace(Phases(4).serial(100, "plan").serial(20, "plan").end());
  EXPECT_THAT(output({"idle", "--from", "100ms", "--to", "260ms"}),
              HasSubstr("60.0 ms of 160 ms (37.5%), in 2 stretches"));
  EXPECT_THAT(output({"idle", "--intervals",
                      "SELECT thread_id, 50e6 + thread_id * 1e7 AS ts, 2e7 AS dur FROM threads"}),
              HasSubstr("50.0 ms of 50.0 ms (100.0%), in 1 stretch"));
  EXPECT_THAT(output({"idle", "--min-wait", "50ms"}), HasSubstr("in 1 stretch"));
  EXPECT_THAT(output({"idle", "--thread", "worker"}), HasSubstr("running   1.0 other tasks"));
  EXPECT_THAT(output({"idle", "--state", "iowait"}), Not(HasSubstr("futex")));
  EXPECT_THAT(output({"idle", "--busy", "0"}), HasSubstr("No stretch"));
  EXPECT_THAT(attempt({"idle", "--from", "9s"}).err, HasSubstr("which lasts 400 ms"));

  given_trace(kTwo + nap(10'000, 40'000) + nap(45'000, 70'000) + "99ms end");
  EXPECT_THAT(output({"idle"}), HasSubstr("in 2 stretches"));
  EXPECT_THAT(output({"idle", "--blip", "5ms"}), HasSubstr("60.0 ms of 99.0 ms"));
}

TEST_F(IdleCommand, GivesJsonAndAPlot) {
  given_trace(Phases(4).serial(100, "plan").end());
  EXPECT_THAT(output({"idle", "--format", "json", "-o", "cpus.svg"}),
              HasSubstr(R"("stretches":[{"ts":50000000,"dur":100000000,"idle_cpus":3,"calls":[)"
                        R"({"syscall":"futex","cpus":2},{"syscall":"pselect6","cpus":1}])"));
  EXPECT_THAT(read_file(dir_ / "cpus.svg").value_or(""), HasSubstr("at most 1 busy"));
}

TEST_F(IdleCommand, SaysHowToRecordWhatItLacks) {
  given(RecordingBuilder().sample(1, 0, kMs, "main"));
  for (const char* command : {"idle", "io"}) {
    const Outcome outcome = attempt({command});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("dwell record --trace"));
  }
}

}  // namespace
}  // namespace dwell::test
