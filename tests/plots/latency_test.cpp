// The views of waits and run-queue stays, and `dwell latency`.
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

class Latency : public ReadingTest {
 protected:
  std::string rows(const std::string& view) {
    const std::string table = output({"sql", "--format", "csv",
                                      "SELECT string_agg(concat_ws(' ', tid, ts, dur, state), ' | "
                                      "' ORDER BY tid, ts) AS a FROM " +
                                          view + " JOIN threads USING (thread_id)"});
    return std::string(trim(table.substr(table.find('\n'))));
  }

  std::string json(const Words& flags = {}) {
    return output(Words{"latency", "--format", "json"} + flags);
  }
};

TEST_F(Latency, AWaitRunsFromSwitchOutToSwitchIn) {
  given(traced(R"(
      0 thread 7 | 100 block 7 state=iowait | 400 wake 7 | 450 run 7
      500 run other | 520 run 7
      600 block 7 | 1000 end)"));
  EXPECT_EQ(rows("traced_waits"), "7 100 350 iowait | 7 500 20 runnable | 7 600 400 sleeping");
  EXPECT_EQ(rows("queue_stays"), "7 400 50 runnable | 7 500 20 runnable");
}

TEST_F(Latency, AStayIsOneHoweverOftenTheThreadIsMoved) {
  given(traced(R"(
      0 thread 7 | 100 block 7 | 200 wake 7 | 210 migrate 7 to=1 | 230 migrate 7 to=2 | 260 run 7 cpu=2
      300 block 7 | 400 wake 7 throttled=1 | 900 run 7 | 1000 end)"));
  EXPECT_EQ(rows("traced_waits"), "7 100 160 sleeping | 7 300 600 sleeping");
  EXPECT_EQ(rows("queue_stays"), "7 200 60 runnable | 7 400 500 throttled");
}

TEST_F(Latency, ThreadsMayBeQueuedAtEitherEdge) {
  given(traced("0 thread 7 | 0 thread 8 state=runnable | 30 run 8 | 100 end"));
  EXPECT_EQ(rows("traced_waits"), "7 30 70 runnable | 8 0 30 runnable");
  EXPECT_EQ(rows("queue_stays"), rows("traced_waits"));
  EXPECT_THAT(output({"latency"}), HasSubstr("at 30 ns, unfinished\n"));
}

TEST_F(Latency, SampledWaitsCountForAllThatTheyStandFor) {
  given(RecordingBuilder()
            .wait(1, 0, 10, "main;a", {.weight = 980, .runqueue_ns = 4})
            .wait(1, 1000, 2000, "main;b", {.runqueue_ns = 500, .throttled_ns = 1})
            .wait(1, 4000, 9000, "main;c"));
  EXPECT_THAT(
      json(),
      AllOf(
          HasSubstr(R"({"estimated":true,"count":100.0,"min_ns":10,"mean_ns":120,"p50_ns":10,)"
                    R"("p90_ns":10,"p99_ns":2000,"p999_ns":9000,"max_ns":9000,)"),
          HasSubstr(R"([{"from_ns":10,"below_ns":20,"count":98.0},{"from_ns":2000,"below_ns":5000,)"
                    R"("count":1.0},{"from_ns":5000,"below_ns":10000,"count":1.0}])")));
  EXPECT_THAT(output({"latency"}), HasSubstr("about 100 waits, median 10 ns, longest 9.00 us"));
  EXPECT_EQ(rows("sampled_queue_stays"), "1 6 4 runnable | 1 2500 500 throttled");
  EXPECT_THAT(json({"--of", "runqueue"}), HasSubstr(R"("count":99.0,"min_ns":4,)"));
  output({"latency", "-o", "a.tsv"});
  EXPECT_THAT(read_file(dir_ / "a.tsv").value_or(""), HasSubstr("length_ns\tcount\n10\t98\n"));
}

TEST_F(Latency, PercentilesOfAQueryAreExact) {
  given(RecordingBuilder().wait(1, 0, 10, "main"));
  const std::string figures =
      R"("p50_ns":500,"p90_ns":900,"p99_ns":990,"p999_ns":999,"max_ns":1000)";
  EXPECT_THAT(json({"--query", "SELECT i AS ts, i AS DUR FROM range(1, 1001) t(i)"}),
              HasSubstr(figures));
  EXPECT_THAT(json({"--query", "SELECT i AS ts, i AS dur, 0.3 AS count FROM range(1, 1001) t(i)"}),
              HasSubstr(figures));
  EXPECT_THAT(
      json({"--query", "SELECT 5 AS ts, unnest([0, 1, 4, NULL, -1]) AS dur, 1 AS tid"}),
      AllOf(HasSubstr(R"([{"from_ns":0,"below_ns":1,"count":1.0},{"from_ns":1,"below_ns":2,)"
                      R"("count":1.0},{"from_ns":2,"below_ns":5,"count":1.0}])"),
            HasSubstr("--tid 1 --from 0.000000005s --to 0.000000009s")));
}

constexpr const char* kBusy = R"(
    0 thread 7 name=writer | 0 thread 8 cpu=1
    10 enter 7 read | 20 exit 7 0 | 30 enter 8 read | 60 exit 8 0
    100 enter 7 fsync | 110 block 7 state=iowait stack=main;save
    700 request sda write 4096 dur=580 by=7 | 710 request sdb read 512 dur=5
    720 irq nvme0q1 dur=8 | 730 wake 7 kind=disk | 740 run 7 | 750 exit 7 0 | 1000 end)";

TEST_F(Latency, MeasuresEachKindOfATrace) {
  given(traced(kBusy));
  EXPECT_THAT(output({"latency", "--of", "syscalls"}),
              AllOf(HasSubstr("3 system calls, median 30 ns, longest 650 ns"),
                    ContainsRegex("\n  read +2 +10 ns +30 ns"),
                    HasSubstr("650 ns  fsync in save, thread writer (7), at 100 ns\n")));
  EXPECT_THAT(output({"latency", "--of", "irqs"}), HasSubstr("1 interrupt, median 8 ns"));
  EXPECT_THAT(output({"latency", "--of", "runqueue"}),
              HasSubstr("1 run-queue delay, median 10 ns"));
  EXPECT_THAT(output({"latency", "--of", "block"}), ContainsRegex("sda write +1 +580 ns"));
  EXPECT_THAT(output({"latency", "--of", "block", "--name", "sdb"}),
              HasSubstr("1 block request, median 5 ns"));
}

TEST_F(Latency, FiltersKeepWholeEvents) {
  given(traced(kBusy));
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--name", "read,open"}, "2 system calls, median 10 ns, longest 30 ns"},
      {{"--tid", "8"}, "1 system call, median 30 ns"},
      {{"--from", "20ns", "--to", "101ns"}, "2 system calls, median 30 ns, longest 650 ns"},
      {{"--min-wait", "31ns"}, "1 system call, median 650 ns"},
      {{"--intervals", "FROM spans WHERE state = 'runnable'"}, "1 system call, median 650 ns"},
      {{"--name", "') OR true --"}, "0 system calls"}};
  for (const auto& [flags, answer] : cases) {
    EXPECT_THAT(output(Words{"latency", "--of", "syscalls"} + flags), HasSubstr(answer));
  }
  EXPECT_THAT(output({"latency", "--state", "sleeping"}), HasSubstr(": 0 waits"));
  EXPECT_THAT(attempt({"latency", "--of", "irqs", "--tid", "7"}).err, HasSubstr("do not narrow"));
}

TEST_F(Latency, AnOutliersCommandZoomsInOnIt) {
  const std::string name = "it's a $file.dwell";
  for (const auto& [backend, start] : {std::pair{"bpf", "dwell why "}, {"perf", "dwell report "}}) {
    RecordingBuilder()
        .meta("backend", backend)
        .sample(1, 0, 1'234'560'000, "main;early")
        .wait(1, 1'234'560'000, 80 * kMs, "main;stall", {.waker_kind = WakerKind::timer})
        .wait(2, 1'234'560'000, 20 * kMs, "main;bystander")
        .write(dir_ / name);
    const std::string text = output({"latency", name}, {"COLUMNS=50"});
    const std::string command(split(std::string_view(text).substr(text.find(start)), '\n')[0]);
    const Outcome zoomed = run({"sh", "-c", "PATH=\"$0:$PATH\"; " + command, build_path("")},
                               {.directory = dir_.path(), .environment = {"HOME=" + dir_.path()}});
    EXPECT_EQ(zoomed.status, 0) << zoomed;
    EXPECT_THAT(zoomed.out, AllOf(HasSubstr("stall"), HasSubstr("80.0 ms"), Not(HasSubstr("early")),
                                  Not(HasSubstr("bystander"))));
  }
}

TEST_F(Latency, WaitsForWorkAreNoOutliers) {
  given(RecordingBuilder()
            .thread(1, "main")
            .thread(2, "listener", 1)
            .sample(1, 0, 90 * kMs, "main;compute")
            .wait(1, 90 * kMs, 10 * kMs, "main;save", {.state = State::iowait})
            .wait(2, 0, 100 * kMs, "listen;accept4", {.syscall = "accept4"}));
  EXPECT_THAT(output({"latency"}), AllOf(HasSubstr("--idle"), Not(HasSubstr("listener"))));
  EXPECT_THAT(output({"latency", "--idle"}), HasSubstr("listener"));
}

TEST_F(Latency, SaysWhatIsMissing) {
  given(RecordingBuilder().meta("backend", "perf").meta("target", "./app").wait(1, 0, 10, "main"));
  for (const char* kind : {"syscalls", "irqs", "block"}) {
    const Outcome outcome = attempt({"latency", "--of", kind});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("try: sudo dwell record --trace -- ./app\n"));
  }
  EXPECT_THAT(attempt({"latency", "--of", "runqueue"}).err, HasSubstr("--backend bpf"));
  EXPECT_THAT(attempt({"latency", "--query", "SELECT ts FROM waits"}).err,
              HasSubstr("no column dur"));
  EXPECT_THAT(attempt({"latency", "--query", "FROM irqs"}).err, HasSubstr("--trace"));
  EXPECT_EQ(attempt({"latency", "--query", "FROM irqs", "--of", "irqs"}).status, 2);
}

}  // namespace
}  // namespace dwell::test
