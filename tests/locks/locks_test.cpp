// `locks`, `syscalls` and their views: a trace or a recording, a command, and an answer.
#include <fmt/core.h>

#include <algorithm>

#include "base/fd.h"
#include "base/text.h"
#include "reading/reading_fixture.h"
#include "traces/trace.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Answers : public ReadingTest {
 protected:
  // As answer(), with the analysis views.
  std::string rows(const std::string& query) {
    std::string text = output({"sql", "recording.dwell",
                               "SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM (" + query + ")",
                               "--format", "tsv"});
    std::replace(text.begin(), text.end(), '\t', ' ');
    std::string joined;
    for (const std::string_view line : split(trim(text.erase(0, text.find('\n'))), '\n')) {
      joined.append(joined.empty() ? "" : " | ").append(line);
    }
    return joined;
  }

  // A value in the command's JSON, which DuckDB parses.
  std::string json(const Words& command, const std::string& path) {
    const std::string text = output(command + Words{"--format", "json"});
    return rows(fmt::format("SELECT $json${}$json$::JSON->>'{}'", text, path));
  }
};

const std::string kLocking = "main;serve;reserve;pthread_mutex_lock";
const std::string kUnlocking = "main;restock;pthread_mutex_unlock";

// On stock_lock: 98 waits of 10 us in one row, and one each of 2 ms and 30 ms.
RecordingBuilder shop() {
  RecordingBuilder builder;
  builder.thread(1, "shop").thread(2, "worker-1", 1).thread(3, "worker-2", 1);
  RecordingBuilder::WaitOptions on_lock{
      .syscall = "futex", .lock = 0x1000, .waker_tid = 1, .waker_stack = kUnlocking};
  builder.wait(2, 0, 30 * kMs, kLocking, on_lock).wait(3, 40 * kMs, 2 * kMs, kLocking, on_lock);
  on_lock.weight = 980'000;
  builder.wait(3, 50 * kMs, 10'000, kLocking, on_lock)
      .wait(2, 60 * kMs, 900 * kMs, "main;next_job;pthread_cond_wait",
            {.syscall = "futex", .lock = 0x2000})
      .wait(3, 60 * kMs, 1 * kMs, "main;take_ticket;sem_wait", {.syscall = "futex", .lock = 0x3000})
      .sample(1, 0, 100 * kMs, "main;restock");
  builder.batch().locks.front().name = "shop::stock_lock";
  return builder;
}

using Locks = Answers;

TEST_F(Locks, CountsAndPercentilesAllowForSampling) {
  given(shop());
  EXPECT_EQ(rows("SELECT name, ns, count, median_ns, p99_ns, max_ns, threads FROM contended_locks"),
            "shop::stock_lock 32980000 100.0 10000 2000000 30000000 2");
  EXPECT_EQ(rows("SELECT name, kind, estimated FROM lock_totals ORDER BY lock_id"),
            "shop::stock_lock lock true | 0x2000 condition false | 0x3000 other false");
}

TEST_F(Locks, AFutexIsALockWhileAnyStackSaysSo) {
  const RecordingBuilder::WaitOptions on_it{.syscall = "futex", .lock = 0x1000};
  given(RecordingBuilder()
            .thread(2, "second", 1)
            .wait(1, 0, 100, kLocking, on_it)
            .wait(2, 50, 20, "main;pthread_cond_wait", on_it)
            .wait(2, 500, 9000, "main;pthread_cond_wait", on_it)
            .wait(3, 600, 7, "main;save;flock", {.syscall = "flock"})
            .wait(3, 700, 7, "main;read", {.syscall = "read"}));
  EXPECT_EQ(rows("SELECT ts, kind, lock_id IS NULL FROM lock_waits ORDER BY ts"),
            "0 lock false | 50 lock false | 500 condition false | 600 lock true");
  EXPECT_THAT(output({"locks"}), HasSubstr("[no futex] in "));
}

TEST_F(Locks, ContentionComesFirstWithItsWaitersAndReleasers) {
  given(shop());
  EXPECT_THAT(output({"locks"}),
              ContainsRegex("Contended locks \\(33.0 ms.*"
                            "33.0 ms +~100 +10.0 us +2.00 ms +30.0 ms +2 +shop::stock_lock.*"
                            "waiter +100.0% +reserve → pthread_mutex_lock +\\[worker-\\*\\]\n"
                            " +← serve ← main\n"
                            " +releaser 100.0% +restock → pthread_mutex_unlock.*"
                            "other futexes.*0x3000.*Waiting for work.*900 ms.*0x2000 in next_job"));
  EXPECT_EQ(json({"locks"}, "$.contended.locks[*].releasers[*].function"), "[restock]");
}

TEST_F(Locks, FiltersClipTheWaits) {
  given(shop());
  const std::string ns = "$.contended.ns";
  EXPECT_EQ(json({"locks", "--from", "20ms", "--to", "41ms"}, ns), "11000000");
  EXPECT_EQ(json({"locks", "--tid", "3"}, ns), "2980000");
  EXPECT_EQ(json({"locks", "--min-wait", "1ms"}, "$.short_waits_ns"), "980000");
}

TEST_F(Locks, OneIsChosenByNameOrAddress) {
  given(shop());
  EXPECT_THAT(
      output({"locks", "--lock", "stock_lock"}),
      AllOf(HasSubstr("pthread_mutex_lock ← reserve ← serve ← main"), Not(HasSubstr("next_job"))));
  EXPECT_THAT(output({"locks", "--lock", "0x2000"}),
              AllOf(HasSubstr("No thread waited for a lock"), HasSubstr("← next_job")));
  const Outcome unknown = attempt({"locks", "--lock", "it's"});
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.err, HasSubstr("no futex named 'it's'"));
}

TEST_F(Locks, SayWhatTheRecordingLacks) {
  given(shop().meta("backend", "perf"));
  EXPECT_THAT(output({"locks"}), ContainsRegex("Not seen: who released.*--backend bpf"));
  const Outcome tree = attempt({"locks", "--tree"});
  EXPECT_EQ(tree.status, 1);
  EXPECT_THAT(tree.err, HasSubstr("dwell record --trace"));
}

TEST_F(Locks, FitTheTerminalAndPlot) {
  given(shop());
  const std::string text = output({"locks", "-o", "locks.svg"}, {"COLUMNS=60"});
  const std::string answer = text.substr(0, text.find("Dig in"));
  for (const std::string_view line : split(answer, '\n')) {
    const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    EXPECT_LE(std::count_if(line.begin(), line.end(), starts_character), 60) << line;
  }
  EXPECT_THAT(read_file(dir_ / "locks.svg").value_or(""),
              AllOf(HasSubstr("shop::stock_lock"), Not(HasSubstr("0x2000"))));
}

const std::string kTwo = "0 thread 7 cpu=0 | 0 thread 9 cpu=1 |";

// Each thread has the futex at its tid.
std::string sleeps(Nanos ts, int tid) {
  return fmt::format("{0} enter {1} futex {1} 0 | {0} block {1} |", ts, tid);
}

std::string wakes(Nanos ts, int waker, int tid, Nanos delay) {
  return fmt::format(
      "{0} enter {1} futex {2} 1 1 | {0} wake {2} by={1} | {0} exit {1} 1 | {3} run {2} |"
      "{3} exit {2} 0 |",
      ts, waker, tid, ts + delay);
}

using Futexes = Answers;

TEST_F(Futexes, EachCallHasItsOperationAndOutcome) {
  given(
      traced(kTwo +
             "1 enter 9 futex 0x100 129 1 | 2 exit 9 0 | 3 enter 7 futex 0x100 128 | 4 exit 7 -11 |"
             "5 enter 7 futex 0x100 393 | 6 exit 7 -110 | 7 enter 7 futex 0x100 0 | 8 exit 7 -516 |"
             "9 enter 7 restart_syscall 0x100 0 | 10 block 7 |"
             "11 enter 9 futex 0x100 4 1 9 0x200 | 12 wake 7 by=9 | 13 exit 9 3 | 14 run 7 |"
             "15 exit 7 0 | 16 enter 9 futex 0x100 1 5 | 17 exit 9 2 |"
             "18 enter 9 futex 0x100 6 | 19 exit 9 0 | 20 enter 9 getpid | 21 exit 9 1 |"
             "22 enter 7 futex 0x100 0 | 30 end"));
  EXPECT_EQ(rows("SELECT operation, outcome, counted, found FROM futex_calls ORDER BY ts"),
            "wake nobody 0 0 | wait EAGAIN NULL NULL | wait_bitset timeout NULL NULL | "
            "wait signal NULL NULL | wait woken NULL NULL | cmp_requeue woke 1 1 | "
            "wake mismatch 2 0 | lock_pi locked NULL NULL | wait unfinished NULL NULL");
}

TEST_F(Futexes, TheTreeShowsWhoWokeWhom) {
  given(traced(kTwo + "0 thread 8 cpu=2 | 0 thread 6 cpu=3 |" + sleeps(1, 6) + sleeps(2, 8) +
               sleeps(3, 9) + wakes(10, 7, 9, 5) + wakes(20, 9, 8, 7) + wakes(30, 7, 6, 2) +
               "50 end"));
  EXPECT_EQ(rows("SELECT edge_id, parent_edge_id, ts, max_delay_ns FROM wake_edges ORDER BY 1"),
            "1 NULL 10 5 | 2 1 20 7 | 3 NULL 30 2");
  EXPECT_THAT(output({"locks", "--tree"}), ContainsRegex("\n  t7 7\n"
                                                         "  ├ t9 9 +1 +10 ns +5 ns +5 ns +0x9\n"
                                                         "  │ └ t8 8 +1 +20 ns +7 ns +7 ns +0x8\n"
                                                         "  └ t6 6 "));
  const std::string woken = "$.edges[*].woken_tid";
  EXPECT_EQ(json({"locks", "--tree", "--tid", "9"}, woken), "[9, 8]");
  EXPECT_EQ(json({"locks", "--tree", "--from", "15ns"}, woken), "[8, 6]");
  EXPECT_EQ(json({"locks", "--tree", "--lock", "0x8", "-o", "delays.tsv"}, woken), "[8]");
}

TEST_F(Futexes, APingPongFoldsIntoTwoEdges) {
  std::string trace = kTwo;
  for (Nanos ts = 10; ts < 10'010; ts += 10) {
    trace += sleeps(ts, 9) + wakes(ts + 1, 7, 9, 1) + sleeps(ts + 3, 7) + wakes(ts + 4, 9, 7, 3);
  }
  given(traced(trace + "20000 end"));
  EXPECT_EQ(rows("SELECT edge_id, parent_edge_id, count, mean_delay_ns FROM wake_edges ORDER BY 1"),
            "1 NULL 1000 1 | 2 1 1000 3");
  EXPECT_THAT(output({"locks", "--tree"}), ContainsRegex("└ t9 9 +1,000 [^\n]*\n +└ t7 7 +1,000"));
}

TEST_F(Futexes, ALongChainGoesOnAtTheMarginAndIsBounded) {
  std::string trace = "0 thread 100 cpu=0 |";
  for (int i = 1; i <= 30; ++i) {
    trace += fmt::format("0 thread {} cpu={} |", 100 + i, i) + sleeps(0, 100 + i);
  }
  for (int i = 1; i <= 30; ++i) trace += wakes(Nanos{10} * i, 99 + i, 100 + i, 1);
  given(traced(trace + "999 end"));
  EXPECT_THAT(output({"locks", "--tree"}),
              AllOf(HasSubstr("\n  … t108 108\n  └ t109 109"), HasSubstr("6 more")));
}

// Thread 9 is woken onto CPU 0 at 1 ms, and runs at 3 ms. It left CPU 1 idle.
std::string woken_behind_its_waker(const std::string& before, const std::string& during = "",
                                   const std::string& wake = "to=0") {
  return kTwo + before + sleeps(10, 9) + "1ms enter 7 futex 9 1 1 | 1ms wake 9 by=7 " + wake +
         "| 1ms exit 7 1 |" + during + "3ms run 9 | 3ms exit 9 0 | 4ms end";
}

const std::string kStranded = "SELECT ts, dur, target_cpu, idle_cpu, idle_ns FROM stranded_wakes";

TEST_F(Futexes, AThreadIsMarkedIfItQueuedWhileAnAllowedCpuStoodIdle) {
  given(traced(woken_behind_its_waker(
      "1 affinity 9 3 |",
      "1500us run other cpu=1 | 2ms run idle cpu=1 | 2100us run other cpu=1 |")));
  EXPECT_EQ(rows(kStranded), "1000000 2000000 0 1 600000");
  EXPECT_THAT(output({"locks", "--tree"}),
              ContainsRegex("t9 9[^\n]* ! .*allowed CPU stood idle.*2.00 ms +0 +1 +600 us +t9 9"));
}

TEST_F(Futexes, AnIdleCpuThatCouldNotHaveHelpedMarksNothing) {
  for (const std::string& trace :
       {woken_behind_its_waker("1 affinity 9 1 |"),
        woken_behind_its_waker("", "", "to=0 throttled=1"),
        woken_behind_its_waker("1 run idle prev=other cpu=2 |", "", "to=1")}) {
    given(traced(trace));
    EXPECT_EQ(rows("SELECT (SELECT count(*) FROM futex_wakes), count(*) FROM stranded_wakes"),
              "1 0")
        << trace;
  }
}

// Two polls by `settle`, of which one moves; a slower read by `load`; and three failures.
const std::string kCalls =
    "0 thread 7 name=app | 1ms enter 7 poll 0 0 10 | 2ms block 7 | 10ms wake 7 | 10ms run 7 |"
    "11ms exit 7 0 stack=main;settle;poll | 20ms enter 7 poll 0 0 10 | 21ms block 7 |"
    "31ms wake 7 to=1 | 31ms run 7 | 32ms exit 7 0 stack=main;settle@20;poll |"
    "40ms enter 7 read 3 0x7f0000001000 64 | 100ms exit 7 -5 stack=main;load;read |"
    "101ms enter 7 read | 102ms exit 7 -11 | 103ms enter 7 read | 104ms exit 7 -11 |"
    "105ms enter 7 rt_sigreturn | 106ms exit 7 -4 |"
    "110ms enter 7 pause | 111ms block 7 stack=main;linger;pause | 161ms end";

using Syscalls = Answers;

TEST_F(Syscalls, ByNameWithErrorsTimeOnCpuAndMoves) {
  given(traced(kCalls));
  EXPECT_EQ(rows("SELECT name, count, COLUMNS('ns') // 1000000, moved, errors "
                 "FROM syscall_totals ORDER BY name"),
            "pause 1 51 51 51 51 1 0 0 | poll 2 22 10 12 12 4 1 0 | read 3 62 1 60 60 62 0 3 | "
            "rt_sigreturn 1 1 1 1 1 1 0 0");
  EXPECT_EQ(rows("FROM syscall_errors ORDER BY errno"), "read 5 EIO 1 | read 11 EAGAIN 2");
  EXPECT_THAT(output({"syscalls"}),
              ContainsRegex("read: 2 EAGAIN, 1 EIO.*22.0 ms +2 [^\n]* 18.2% +1 +poll\n"));
}

TEST_F(Syscalls, ErrorsHaveTheirKernelsNames) {
  given(traced(kCalls));
  EXPECT_EQ(rows(fmt::format("SELECT error FROM errno_names WHERE errno IN ({}, {}, {}, 41, 516) "
                             "ORDER BY errno",
                             EPERM, ETIMEDOUT, EHWPOISON)),
            "EPERM | ETIMEDOUT | EHWPOISON | ERESTART_RESTARTBLOCK");
}

TEST_F(Syscalls, TheCallerIsTheProgramsOwnFunction) {
  given(traced(kCalls));
  EXPECT_EQ(rows("SELECT name, caller, count, ns, errors FROM syscall_callers ORDER BY ns"),
            "poll settle 2.0 22000000 0.0 | pause linger 1.0 50000000 0.0 | "
            "read load 1.0 60000000 1.0");
  EXPECT_THAT(output({"syscalls"}), HasSubstr("read (1 failed) ← load ← main"));
}

TEST_F(Syscalls, ASampledCallStandsForOthersButNotForMoreThanThereWere) {
  std::string trace = "0 thread 7 |";
  for (int ts = 10; ts < 100; ts += 10) {
    trace += fmt::format("{} enter 7 read | {} exit 7 1 {}|", ts, ts + 2,
                         ts == 10 ? "stack=main;load;read" : "");
  }
  for (const auto& [weight, expected] : {std::pair(10, "5.0 10 true"), {1000, "9.0 18 true"}}) {
    RecordingBuilder builder = traced(trace + "100 end");
    builder.batch().trace.call_stacks.front().weight = weight;
    given(builder);
    EXPECT_EQ(rows("SELECT count, ns, estimated FROM syscall_callers"), expected);
  }
}

TEST_F(Syscalls, SlowOnesAreListedWithTheirBacktraces) {
  given(traced(kCalls));
  EXPECT_THAT(output({"syscalls", "--min-wait", "50ms"}),
              ContainsRegex("Slow calls \\(2\\)\n"
                            " +60.0 ms +read\\(3, 0x7f0000001000, 64, …\\) = EIO +at 0.040000s in "
                            "app 7, 60.0 ms on CPU\n +read ← load ← main\n"
                            " +51.0 ms +pause[^\n]* did not return[^\n]*clipped\n"
                            " +pause ← linger ← main\n.*\\[short waits\\][^\n]* 25.0 ms"));
  EXPECT_EQ(json({"syscalls", "--min-wait", "5ms", "--exclude", "read, pause"}, "$.slow[*].moved"),
            "[true, false]");
}

TEST_F(Syscalls, FiltersChooseAndClipThem) {
  given(traced(kCalls));
  EXPECT_EQ(json({"syscalls", "--from", "26ms", "--to", "50ms"}, "$.by_name[*].ns"),
            "[10000000, 6000000]");
  EXPECT_EQ(json({"syscalls", "--intervals", "SELECT 1 AS thread_id, 0 AS ts, 5000000 AS dur"},
                 "$.by_caller[*].ns"),
            "[4000000]");
  EXPECT_EQ(json({"syscalls", "--state", "sleeping"}, "$.by_name[*].name"), "[pause, poll]");
  EXPECT_THAT(output({"syscalls", "--exclude", "poll", "-o", "calls.svg"}),
              Not(HasSubstr("settle")));
  EXPECT_THAT(read_file(dir_ / "calls.svg").value_or(""),
              AllOf(HasSubstr(">read<"), Not(HasSubstr(">poll<"))));
}

TEST_F(Syscalls, APlotOnStandardOutputIsThereAlone) {
  given(shop());
  for (const char* command : {"syscalls", "locks"}) {
    output({command, "-o", "plot.tsv"});
    EXPECT_EQ(output({command, "-o", "-"}), read_file(dir_ / "plot.tsv")) << command;
  }
}

TEST_F(Syscalls, WithoutATraceTheWaitsWithinThemAreShown) {
  given(shop());
  EXPECT_EQ(rows("SELECT name, sum(count), sum(weight) FROM syscall_samples GROUP BY 1"),
            "futex 102.0 933980000");
  const Outcome outcome = attempt({"syscalls", "--min-wait", "50ms", "-o", "calls.tsv"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, ContainsRegex("no entries and exits.*dwell record --trace"));
  EXPECT_THAT(outcome.out, ContainsRegex("900 ms +futex.*← next_job"));
}

}  // namespace
}  // namespace dwell::test
