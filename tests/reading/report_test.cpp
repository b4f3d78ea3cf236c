// The report: its first screen, its trees, and how both fit a terminal.
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "reading/reading_fixture.h"
#include "render/table.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using Wait = RecordingBuilder::WaitOptions;

class Report : public ReadingTest {
 protected:
  std::string report(const Words& arguments = {}, const Words& environment = {}) {
    return output(Words{"report"} + arguments, environment);
  }

  // What follows the heading of a tree or a list, and the titles of its columns.
  std::string calls(const Words& arguments = {}, const Words& environment = {}) {
    const std::string text = report(arguments, environment);
    return text.substr(text.find("function\n") + sizeof "function");
  }
};

// parse has 70% of the time, and lex 70% of that.
RecordingBuilder parser() {
  RecordingBuilder builder;
  builder.sample(1, 0, 210 * kMs, "main;parse")
      .sample(1, 210 * kMs, 490 * kMs, "main;parse;lex")
      .wait(1, 700 * kMs, 200 * kMs, "main;save")
      .sample(1, 900 * kMs, 100 * kMs, "main;save;lex");
  return builder;
}

TEST_F(Report, GivesSharesOfTheWhole) {
  given(parser());
  EXPECT_EQ(calls(),
            " 100.0%   1.00 s         running   main\n"
            "  70.0%   700 ms   21.0% running   ├─ parse\n"
            "  49.0%   490 ms   49.0% running   │  └─ lex\n"
            "  30.0%   300 ms   20.0% sleeping  └─ save\n"
            "  10.0%   100 ms   10.0% running      └─ lex\n");
}

TEST_F(Report, GivesSharesOfTheParentOnRequest) {
  given(parser());
  EXPECT_EQ(calls({"--print-type", "fractal", "--threshold", "60"}),
            " 100.0%   1.00 s         running   main\n"
            "  70.0%   700 ms   21.0% running   └─ parse\n"
            "  70.0%   490 ms   70.0% running      └─ lex\n");
}

TEST_F(Report, StartsFromCallees) {
  given(parser());
  EXPECT_EQ(calls({"--order", "callee", "--threshold", "20.5"}),
            "  59.0%   590 ms   59.0% running   ├─ lex\n"
            "  49.0%   490 ms         running   │  └─ parse\n"
            "  49.0%   490 ms         running   │     main\n"
            "  21.0%   210 ms   70.0% running   └─ parse\n"
            "  21.0%   210 ms         running      main\n");
}

TEST_F(Report, FlatListsFunctionsAndThenEachStack) {
  given(parser());
  EXPECT_EQ(calls({"--print-type", "flat", "--print-limit", "2"}),
            " 100.0%   1.00 s         running   main\n"
            "  70.0%   700 ms   21.0% running   parse\n"
            "\nStacks, outermost first\n"
            "  49.0%   490 ms  main\n"
            "                  parse\n"
            "                  lex\n\n"
            "  21.0%   210 ms  main\n"
            "                  parse\n");
}

TEST_F(Report, ObeysTheConfigFileUnlessAFlagIsGiven) {
  given(parser());
  dir_.write(".perfconfig", "[call-graph]\nprint-type = fractal\nprint-limit = 1\n");
  const Words home{"HOME=" + dir_.path()};
  EXPECT_THAT(calls({}, home), EndsWith("  70.0%   490 ms   70.0% running      └─ lex\n"));
  EXPECT_THAT(calls({"--print-type", "graph"}, home),
              EndsWith("  49.0%   490 ms   49.0% running      └─ lex\n"));
}

TEST_F(Report, CountsRecursionOnce) {
  given(RecordingBuilder()
            .sample(1, 0, 60 * kMs, "main;walk;walk;walk")
            .sample(1, 60 * kMs, 40 * kMs, "main;walk;visit;walk"));
  EXPECT_EQ(calls(),
            " 100.0%   100 ms         running   main\n"
            " 100.0%   100 ms   60.0% running   walk (recursive, up to 3 deep)\n"
            "  40.0%  40.0 ms         running   └─ visit\n"
            "  40.0%  40.0 ms   40.0% running      walk\n");
  EXPECT_THAT(calls({"--print-type", "flat"}),
              HasSubstr(" 100.0%   100 ms  100.0% running   walk\n"));
}

TEST_F(Report, TellsPlacesInAFunctionApartByAddress) {
  given(RecordingBuilder().sample(1, 0, 75, "main@10;f@20").sample(1, 75, 25, "main@10;f@24"));
  EXPECT_THAT(calls(), EndsWith(" 100.0%   100 ns  100.0% running   f\n"));
  EXPECT_THAT(calls({"--sort-key", "address"}), EndsWith("25.0% running   └─ f@0x24\n"));
}

constexpr const char* kLockWait =
    ";pthread_mutex_lock;__lll_lock_wait;entry_SYSCALL_64_[k];do_futex_[k];futex_wait_[k];"
    "schedule_[k];__schedule_[k]";

// One worker holds a lock while it computes, another wants it, and the rest have nothing to do.
RecordingBuilder shop() {
  RecordingBuilder builder;
  builder.meta("target", "./shop").meta("duration_ns", "1000000000");
  builder.meta("backend", "bpf").meta("frequency", "997").thread(1, "shop");
  for (const int tid : {2, 3, 4, 5}) builder.thread(tid, "worker-" + std::to_string(tid), 1);
  builder.wait(1, 0, kSecond, "_start;main;pthread_join", {.syscall = "futex"})
      .sample(2, 0, 700 * kMs, "start_thread;serve;pay;checksum")
      .sample(2, 700 * kMs, 300 * kMs, "start_thread;serve;refund;checksum");
  const Wait contended{.runqueue_ns = 10 * kMs,
                       .syscall = "futex",
                       .lock = 0x4040,
                       .waker_tid = 2,
                       .waker_stack = "start_thread;serve;pay;pthread_mutex_unlock;do_futex_[k]"};
  for (int i = 0; i < 4; ++i) {
    builder.wait(3, i * 250 * kMs, 250 * kMs, std::string("start_thread;serve;log") + kLockWait,
                 contended);
  }
  builder.batch().locks[0].name = "log_mutex";
  for (const int tid : {4, 5}) {
    builder.wait(tid, 0, kSecond, "start_thread;next_job;pthread_cond_wait", {.syscall = "futex"});
  }
  return builder;
}

TEST_F(Report, NamesTheFindingOnTheFirstScreen) {
  given(shop());
  EXPECT_EQ(report({"--brief"}, {"COLUMNS=90"}), R"(recording.dwell: ./shop
1.00 s, 5 threads in 1 process, bpf backend at 997 Hz

Findings (by thread time lost)
          960 ms  Hot lock in log
                  1 thread waited for log_mutex, 96% of its active time
                  dwell locks

Time by state (5.00 s over all threads)
  20.0%   1.00 s  running    ■■■■■■■■
  0.80%  40.0 ms  runnable
  79.2%   3.96 s  sleeping   ■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■

Running
  20.0%   1.00 s  checksum  [worker-2]
                  14.0% ← pay ← serve
                  6.0% ← refund ← serve

Waiting
  19.2%   960 ms  log → pthread_mutex_lock  [worker-3]
                  sleeping in futex on log_mutex: 4 waits of 240 ms
                  ended by worker-2 in pay
                  ← serve
  0.80%  40.0 ms  log  [worker-3]
                  runnable but without a CPU: 4 waits of 10.0 ms
                  ← serve

Waiting for work (--idle unfolds it)
  60.0%   3.00 s  3 threads: next_job → pthread_cond_wait, main → pthread_join
)");
}

TEST_F(Report, KeepsPlumbingAndIdleThreadsShortInTheTree) {
  given(shop());
  EXPECT_THAT(calls(),
              AllOf(HasSubstr("  60.0%   3.00 s   60.0% sleeping  ├─ [waiting for work]\n"),
                    HasSubstr(" pthread_mutex_lock → __lll_lock_wait\n"),
                    HasSubstr(" do_futex_[k] → futex_wait_[k]\n"), Not(HasSubstr("next_job"))));
  EXPECT_THAT(report({"--idle"}),
              AllOf(HasSubstr("  40.0%   2.00 s  next_job → pthread_cond_wait  [2 × worker-*]\n"),
                    Not(HasSubstr("for work"))));
  EXPECT_THAT(output({"flame", "--no-idle"}),
              AllOf(HasSubstr(">checksum<"), Not(HasSubstr("next_job"))));
}

TEST_F(Report, GivesTheSameAsJson) {
  given(shop());
  EXPECT_THAT(
      report({"--format", "json"}),
      AllOf(HasSubstr(R"("total_ns":5000000000,"exact":true,"states":{"running":1000000000,)"),
            HasSubstr(R"("waiting":[{"function":"log","callee":"pthread_mutex_lock",)"),
            HasSubstr(R"("syscall":"futex","lock":"log_mutex","locks":1,"waker_kind":"thread",)"
                      R"("waker_threads":"worker-2","waker_function":"pay")"),
            HasSubstr(R"("idle":{"ns":3000000000,"threads":3,)"),
            HasSubstr(R"({"name":"checksum","total_ns":700000000,"self_ns":700000000,)"
                      R"("percent":14.0,"states":{"running":700000000},"children":[]})")));
}

TEST_F(Report, KnowsLibrariesByTheirFilesAndGivesTheLine) {
  RecordingBuilder builder;
  builder.sample(1, 0, 100, "main;copy;memcpy_avx");
  Batch& batch = builder.batch();
  batch.modules.push_back({ModuleId{1}, "/usr/lib/x86_64-linux-gnu/libc.so.6", ""});
  batch.locations[2].module = ModuleId{1};
  batch.locations[1].frames = {{"copy", "/src/app.cpp", 42},
                               {"assign", "/usr/include/c++/12/bits/basic_string.h", 7}};
  given(builder);
  EXPECT_THAT(report(), HasSubstr("100 ns  copy → memcpy_avx  app.cpp:42\n"));
}

TEST_F(Report, CountsSampledWaitsByTheirWeight) {
  given(RecordingBuilder().wait(
      1, 0, 50 * kMicrosecond, "main;nap;nanosleep",
      {.weight = 60 * kMs, .syscall = "clock_nanosleep", .waker_kind = WakerKind::timer}));
  EXPECT_THAT(report(), HasSubstr("sleeping in clock_nanosleep: about 1,200 waits of 50.0 us, "
                                  "ended by a timer\n"));
}

TEST_F(Report, ShowsWhereALoneThreadPolls) {
  given(RecordingBuilder()
            .sample(1, 0, kMs, "main")
            .wait(1, kMs, 99 * kMs, "main;fetch;poll", {.syscall = "poll"}));
  EXPECT_THAT(report(),
              AllOf(HasSubstr("99.0%  99.0 ms  fetch → poll\n"), Not(HasSubstr("for work"))));
}

TEST_F(Report, ShowsWhereAProcessHangsAmongHundredsOfThreads) {
  RecordingBuilder builder;
  const Wait open{.syscall = "futex", .ended = false};
  builder.meta("duration_ns", "1000").wait(1, 0, 1000, "main;await_reply;pthread_cond_wait", open);
  for (int tid = 2; tid <= 500; ++tid) {
    builder.thread(tid, "pool", 1).wait(tid, 0, 1000, "next_job;pthread_cond_wait", open);
  }
  given(builder);
  EXPECT_THAT(report(), HasSubstr("  0.20%  1.00 us  await_reply → pthread_cond_wait  [t1]\n"
                                  "                  sleeping in futex: 1 wait, still waiting"));
}

TEST_F(Report, FoldsNeitherSleepsNorLocksNorTheMainThreadBesideThem) {
  RecordingBuilder builder;
  builder.wait(1, 0, 100, "main;fetch;poll", {.syscall = "poll"})
      .thread(2, "ticker", 1)
      .wait(2, 0, 100, "tick;nanosleep", {.syscall = "nanosleep"})
      .thread(3, "acceptor", 1)
      .wait(3, 0, 100, "listen_loop", {.syscall = "accept4"});
  given(builder);
  EXPECT_THAT(report({"--brief"}), EndsWith("  33.3%   100 ns  1 thread: listen_loop\n"));
  // Taking the mutex back after a condition is contention too.
  builder.thread(4, "w", 1).wait(4, 0, 100, "take;pthread_cond_wait;__lll_lock_wait",
                                 {.syscall = "futex"});
  given(builder);
  EXPECT_THAT(report({"--brief"}), EndsWith("2 threads: fetch → poll, listen_loop\n"));
}

TEST_F(Report, KnowsAnUnnamedJoinByItsWaker) {
  given(RecordingBuilder()
            .sample(2, 0, 100, "work")
            .wait(1, 0, 100, "main;libc.so.6+0x8ad34",
                  {.syscall = "futex", .waker_tid = 2, .waker_stack = "do_exit_[k];wake_[k]"}));
  EXPECT_THAT(report({"--brief"}), EndsWith("  50.0%   100 ns  1 thread: main\n"));
}

TEST_F(Report, FoldsAPoolThatIsHalfBusy) {
  RecordingBuilder builder;
  for (const int tid : {2, 3}) {
    builder.thread(tid, "pool", 1)
        .sample(tid, 0, 40, "job")
        .wait(tid, 40, 60, "next_job;pthread_cond_wait", {.syscall = "futex"});
  }
  given(builder);
  EXPECT_THAT(report({"--brief"}), EndsWith("120 ns  2 threads: next_job → pthread_cond_wait\n"));
  EXPECT_THAT(report({"--tid", "2"}), Not(HasSubstr("for work")));
}

TEST_F(Report, FoldsAParentOnlyBesideOtherThreads) {
  given(RecordingBuilder()
            .sample(1, 0, 30, "main")
            .wait(1, 30, 70, "main;reap", {.syscall = "wait4"})
            .sample(2, 30, 70, "compile"));
  EXPECT_THAT(report({"--brief"}), EndsWith("70 ns  1 thread: reap\n"));
  EXPECT_THAT(report({"--pid", "1"}), Not(HasSubstr("for work")));
}

TEST_F(Report, TheManualsCommandsWork) {
  given(shop());
  const std::string manual = read_file(source_path("docs/reading.md")).value_or("");
  const std::string fence = "```sh\n";
  std::string script = "PATH=\"$0:$PATH\"\n";
  for (std::size_t at = 0; (at = manual.find(fence, at)) != std::string::npos;) {
    at += fence.size();
    script += manual.substr(at, manual.find("```", at) - at);
  }
  const Outcome outcome = run({"sh", "-ec", script, build_path("")},
                              {.directory = dir_.path(), .environment = {"HOME=" + dir_.path()}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr(" 100.0%   1.00 s  checksum"));
}

TEST_F(Report, ATraceWithoutStacksIsListedByThread) {
  RecordingBuilder builder;
  builder.meta("source_format", "CTF").meta("switches", "all");
  builder.thread(1, "boss").sample(1, 0, 100 * kMs, "[no stack]");
  for (const int tid : {2, 3}) {
    builder.thread(tid, "worker-" + std::to_string(tid)).sample(tid, 0, kSecond, "[no stack]");
  }
  builder.thread(4, "ksoftirqd/0").wait(4, 0, kMs, "[no stack]", {.weight = kSecond});
  given(builder);
  EXPECT_THAT(report({"--brief"}),
              AllOf(HasSubstr("Not seen: stacks"), HasSubstr("2.00 s  2 × worker-*\n"),
                    HasSubstr("100 ms  boss\n"), EndsWith("1.00 s  1 thread: ksoftirqd/0\n")));
}

TEST_F(Report, CallersWithNamesComeBeforeBareAddresses) {
  given(RecordingBuilder().sample(1, 0, kSecond, "main;web+0x10;send_page;web+0x20;deflate"));
  EXPECT_THAT(report({"--brief"}), EndsWith("  ← send_page ← main\n"));
}

TEST_F(Report, CallersThatDifferBeyondTheEdgeShareALine) {
  const std::string inner = ";" + std::string(30, 'b') + ";" + std::string(30, 'a') + ";work";
  given(RecordingBuilder()
            .sample(1, 0, kSecond, "one" + inner)
            .sample(1, kSecond, kSecond, "two" + inner));
  EXPECT_THAT(report({"--brief"}, {"COLUMNS=70"}),
              EndsWith("work\n                  ← " + std::string(30, 'a') + " ← …\n"));
}

TEST_F(Report, TheQueueAfterASleepChangesNeitherItsLengthNorItsWaker) {
  RecordingBuilder builder;
  builder.wait(1, 0, 100 * kMs, "main;commit", {.waker_kind = WakerKind::disk})
      .wait(1, 100 * kMs, 900 * kMs, "main;commit", {.runqueue_ns = 800 * kMs});
  given(builder);
  EXPECT_THAT(report({"--brief"}), HasSubstr("sleeping: 2 waits of 100 ms, ended by the disk\n"));
}

TEST_F(Report, ShortensBracketsBeforeItCutsAName) {
  given(RecordingBuilder().sample(1, 0, 1, "Cache<std::map<int, std::string>, Hash>::find<int>"));
  EXPECT_THAT(calls({}, {"COLUMNS=60"}), EndsWith("  Cache<…>::find<int>\n"));
  EXPECT_THAT(calls(), EndsWith("  Cache<std::map<int, std::string>, Hash>::find<int>\n"));
}

TEST_F(Report, ShortensTemplatesOnTheFirstScreenOfAPipeToo) {
  const std::string type = "<" + std::string(400, 'T') + ">";
  // The second has no balanced brackets to empty.
  for (const std::string& name : {"Queue" + type + "::take", "operator<<" + type}) {
    RecordingBuilder builder;
    builder.sample(2, 0, kSecond, ("main;a" + name).append(";b" + name))
        .wait(1, 0, kSecond, "main;" + name + kLockWait,
              {.syscall = "futex", .lock = 8, .waker_tid = 2, .waker_stack = name})
        .wait(3, 0, kSecond, (name + ";std::").append(name), {.syscall = "poll"});
    builder.batch().locks[0].name = name;
    given(builder);
    const std::string text = report({"--brief"});
    EXPECT_THAT(text, AllOf(HasSubstr("Hot lock"), HasSubstr("for work")));
    for (const std::string_view line : split(text, '\n'))
      EXPECT_LE(display_width(line), 160) << line;
  }
}

TEST_F(Report, SaysWhatIsMissingAndWhenTotalsAreSampled) {
  RecordingBuilder builder;
  builder.meta("blind_to", "wakers").loss("the ring was full", 1200, "a lower -F");
  builder.sample(1, 0, 50, "main").sample(1, 50, 50, "[truncated];f");
  builder.batch().threads[0].times[State::running] = 107;
  given(builder);
  EXPECT_THAT(report(), AllOf(HasSubstr("Not seen: wakers\n"),
                              HasSubstr("Lost: the ring was full (1,200)\n  try: a lower -F\n"),
                              HasSubstr("Cut short: the stacks of 50.0% of the time"),
                              HasSubstr("(107 ns over all threads)")));
  EXPECT_THAT(report({"--from", "20ns"}),
              AllOf(HasSubstr("Selected: --from 20ns\n"),
                    HasSubstr("(80 ns over all threads, from samples)")));
}

TEST_F(Report, SurvivesARecordingWithoutStacks) {
  given(RecordingBuilder());
  for (const char* command : {"report", "flame", "export"}) {
    const Outcome outcome = attempt({command});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("holds no stacks"));
  }
}

TEST_F(Report, FitsTheScreenAndSendsNoEscapes) {
  RecordingBuilder builder;
  builder.meta("target", "\x1b[2J" + std::string(200, 'x')).thread(1, "\x1b]0;title\a");
  std::string stack = "main";
  for (int i = 0; i < 40; ++i) {
    stack += ";関数\x1b_with_a_rather_long_name_" + std::to_string(i);
    builder.sample(1, i * 200, 100, stack + ";work" + std::to_string(i));
    builder.wait(1, i * 200 + 100, 100, stack, {.syscall = "read", .waker_tid = 2});
  }
  given(builder);
  const std::string text = report({}, {"COLUMNS=60"});
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  for (const std::string_view line : split(text, '\n')) EXPECT_LE(display_width(line), 60) << line;
  const std::string brief = report({"--brief"}, {"COLUMNS=60"});
  EXPECT_THAT(std::count(brief.begin(), brief.end(), '\n'),
              AllOf(testing::Ge(30), testing::Le(40)));
}

TEST(Terminal, HasColourOnlyWhereItIsWanted) {
  const Fd terminal(posix_openpt(O_RDWR | O_NOCTTY));
  if (!terminal) GTEST_SKIP() << "there are no pseudo-terminals here";
  setenv("TERM", "xterm", 1);
  unsetenv("NO_COLOR");
  EXPECT_EQ(terminal_of(terminal.get()).paint("1", "x"), "\x1b[1mx\x1b[0m");
  EXPECT_EQ(terminal_of(open_for_reading("/dev/null").get()).paint("1", "x"), "x");
  setenv("NO_COLOR", "1", 1);
  EXPECT_EQ(terminal_of(terminal.get()).paint("1", "x"), "x");
}

TEST(Table, AlignsByColumnsAndCutsOnlyText) {
  Table table({{"name"}, {"ns", Table::Align::right}});
  table.add({"日本語", "1"});
  table.add({"e\u0301\n", "20"});
  table.add({"a_name_that_is_too_long", "12345"});
  EXPECT_EQ(table.text({.width = 20}),
            "name              ns\n"
            "日本語             1\n"
            "e\u0301\\x0a             20\n"
            "a_name_that_…  12345\n");
}

}  // namespace
}  // namespace dwell::test
