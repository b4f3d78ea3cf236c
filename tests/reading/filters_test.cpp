// The shared filters, and folded output, through which their effect shows exactly.

#include "analysis/selection.h"
#include "base/fd.h"
#include "reading/reading_fixture.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

//            0        100                400  450      500
// main   10  | compute | read, asleep      | ready | compute |
// worker 11  | spin                   |  (to 300)
// other  20  | sync, iowait  |           (to 200)
RecordingBuilder three_threads() {
  RecordingBuilder builder;
  builder.meta("duration_ns", "500")
      .thread(10, "main")
      .thread(11, "worker-1", 10)
      .thread(20, "other")
      .sample(10, 0, 100, "main;compute")
      .wait(10, 100, 350, "main;read;schedule_[k]", {.runqueue_ns = 50, .waker_tid = 11})
      .sample(10, 450, 50, "main;compute")
      .sample(11, 0, 300, "work;spin")
      .wait(20, 0, 200, "main;sync", {.state = State::iowait});
  return builder;
}

class Filters : public ReadingTest {
 protected:
  void SetUp() override { given(three_threads()); }

  // The first value of the query's answer, under the selection.
  double value(const Selection& selection, const std::string& query) {
    const Recording recording(dir_ / "recording.dwell");
    apply_selection(recording, selection);
    return recording.query(query).real(0, 0);
  }

  void expect_refusal(const Words& filters, int status, const std::string& message) {
    const Outcome outcome = attempt(Words{"export"} + filters);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(message), HasSubstr("try: ")));
  }
};

TEST_F(Filters, NoneGivesAllThreadsAndStates) {
  EXPECT_EQ(folded(),
            "main;main;compute 150\n"
            "main;main;read;schedule_[k] 350\n"
            "other;main;sync 200\n"
            "worker-1;work;spin 300\n");
}

TEST_F(Filters, ChooseThreads) {
  EXPECT_EQ(folded({"--pid", "20"}), "other;main;sync 200\n");
  EXPECT_EQ(folded({"--tid", "11,20"}), "other;main;sync 200\nworker-1;work;spin 300\n");
  EXPECT_EQ(folded({"--thread", "ker-[0-9]$"}), "worker-1;work;spin 300\n");
  EXPECT_EQ(folded({"--pid", "10", "--tid", "11,20"}), "worker-1;work;spin 300\n");
}

TEST_F(Filters, ChooseStatesAndSplitAWaitAtItsWakeUp) {
  EXPECT_EQ(folded({"--state", "runnable"}), "main;main;read;schedule_[k] 50\n");
  EXPECT_EQ(folded({"--state", "sleeping,iowait"}),
            "main;main;read;schedule_[k] 300\nother;main;sync 200\n");
}

TEST_F(Filters, ClipWeightsAtTheEdges) {
  EXPECT_EQ(folded({"--from", "250ns", "--to", "460ns"}),
            "main;main;compute 10\nmain;main;read;schedule_[k] 200\nworker-1;work;spin 50\n");
  EXPECT_EQ(value({.from = 100, .to = 170}, "SELECT count FROM waits WHERE tid = 10"), 0.2);
  EXPECT_EQ(value({.from = 100, .to = 170}, "SELECT dur FROM waits WHERE tid = 10"), 350);
  EXPECT_EQ(value({.to = 50}, "SELECT sum(ns) FROM thread_time"), 150);
}

TEST_F(Filters, ClipASampledWaitInProportion) {
  given(RecordingBuilder().wait(1, 100, 10, "nap", {.weight = 1000}));
  EXPECT_EQ(folded({"--from", "107ns"}), "t1;nap 300\n");
}

TEST_F(Filters, TakeDatesAndTimes) {
  // The recording starts at 2023-11-14 22:13:20 UTC.
  given(RecordingBuilder().wait(1, 0, 10 * kSecond, "nap"));
  const std::string expected = "t1;nap 2500000000\n";
  EXPECT_EQ(folded({"--from", "2023-11-14 22:13:27.5"}), expected);
  EXPECT_EQ(folded({"--to", "2023-11-14T23:13:22.5+01:00"}), expected);
  EXPECT_EQ(folded({"--to", "2023-11-14T22:13:22.5Z"}, {"TZ=EST5"}), expected);
  EXPECT_EQ(folded({"--from", "17:13:21", "--to", "3.5s"}, {"TZ=EST5"}), expected);
}

TEST_F(Filters, FindATimeOfDayAfterMidnight) {
  given(RecordingBuilder().wait(1, 0, 7200 * kSecond, "nap"));
  EXPECT_EQ(folded({"--from", "00:13"}), "t1;nap 20000000000\n");
}

TEST_F(Filters, CountOverlappingIntervalsOnce) {
  // 50-150, 120-200 and 130-140 merge to 50-200; 440-470 crosses two rows.
  const std::string query =
      "SELECT thread_id, ts, dur FROM threads, (VALUES (50, 100), (120, 80), (130, 10), (50, 20), "
      "(440, 30), (300, 0), (NULL, 5), (310, NULL)) v(ts, dur) WHERE tid = 10; -- comment";
  EXPECT_EQ(folded({"--intervals", query}),
            "main;main;compute 70\nmain;main;read;schedule_[k] 110\n");
  EXPECT_EQ(folded({"--intervals", query, "--from", "90ns", "--to", "445ns"}),
            "main;main;compute 10\nmain;main;read;schedule_[k] 105\n");
  EXPECT_EQ(value({.intervals = query}, "SELECT sum(weight) FROM waits"), 110);
}

TEST_F(Filters, RunTheIntervalsQueryOnTheWholeRecording) {
  EXPECT_EQ(folded({"--tid", "11", "--intervals",
                    "SELECT waker_thread_id AS thread_id, ts, dur FROM waits WHERE tid = 10"}),
            "worker-1;work;spin 200\n");
}

TEST_F(Filters, SetShortWaitsAsideByTheirWholeLength) {
  EXPECT_EQ(folded({"--min-wait", "350ns"}),
            "main;main;compute 150\nmain;main;read;schedule_[k] 350\n"
            "other;[short waits] 200\nworker-1;work;spin 300\n");
  EXPECT_EQ(folded({"--min-wait", "350ns", "--tid", "10", "--from", "440ns", "--no-kernel"}),
            "main;main;compute 50\nmain;main;read 10\n");
  EXPECT_EQ(value({.min_wait = 350}, "SELECT count(*) FROM waits"), 1);
  EXPECT_EQ(value({.min_wait = 350},
                  "SELECT sum(weight) FROM samples JOIN stacks USING (stack_id) "
                  "WHERE frames = ['[short waits]']"),
            200);
}

TEST_F(Filters, HideKernelFramesAndKeepTheirTime) {
  given(RecordingBuilder()
            .sample(1, 0, 1, "main;read;copy_[k]")
            .sample(1, 1, 2, "main;read")
            .sample(1, 3, 4, "kthread_[k]"));
  EXPECT_EQ(folded({"--no-kernel"}), "t1;[kernel] 4\nt1;main;read 3\n");
  EXPECT_EQ(value({.no_kernel = true}, "SELECT sum(len(frames)) FROM stacks"), 5);
}

TEST_F(Filters, KeepAWakerThatIsNotSelected) {
  EXPECT_EQ(value({.tids = {10}}, "SELECT waker_tid FROM waits"), 11);
  EXPECT_EQ(value({.tids = {10}}, "SELECT count(*) FROM threads"), 1);
  EXPECT_EQ(value({.tids = {10}}, "SELECT sum(weight) FROM all_samples"), 1000);
}

TEST_F(Filters, SayWhatThereIsWhenNothingMatches) {
  expect_refusal({"--thread", "nobody"}, 1, "worker-1 (pid 10, tid 11)");
  const Outcome late = attempt({"export", "--from", "1s"});
  EXPECT_EQ(late.status, 0);
  EXPECT_EQ(late.out, "");
  EXPECT_THAT(late.err, HasSubstr("lasts 500 ns from 2023-11-14 22:13:20.000"));
  EXPECT_THAT(attempt({"report", "--state", "stopped", "--pid", "20"}).err,
              HasSubstr("try: --state iowait"));
}

TEST_F(Filters, RefuseMistakes) {
  expect_refusal({"--state", "waiting"}, 2, "sleeping, blocked");
  expect_refusal({"--thread", "("}, 2, "not a regular expression");
  expect_refusal({"--from", "5"}, 2, "neither an offset nor a time");
  expect_refusal({"--to", "2023-02-30 10:00"}, 2, "neither an offset nor a time");
  expect_refusal({"--from", "2s", "--to", "1s"}, 2, "--to must come after --from");
  expect_refusal({"--min-wait", "5"}, 2, "not a duration");
  expect_refusal({"--intervals", "SELECT 1 AS ts"}, 1, "thread_id");
  expect_refusal({"--intervals", "DROP VIEW waits"}, 1, "--intervals");
}

using Folded = ReadingTest;

TEST_F(Folded, NamesCannotBreakTheFormat) {
  RecordingBuilder builder;
  builder.thread(1, "a;b\nc").thread(2, "").sample(1, 0, 5, "X;f(int) 12").sample(2, 0, 7, "g");
  builder.batch().locations[0].frames[0].name = "Lfoo;bar\r\n\x1b";
  given(builder);
  EXPECT_EQ(folded(), "a:b\\x0ac;Lfoo:bar\\x0d\\x0a\\x1b;f(int) 12 5\ng 7\n");
}

TEST_F(Folded, MergesThreadsOfOneNameAndPlacesInOneFunction) {
  RecordingBuilder builder;
  builder.thread(1, "w").thread(2, "w").sample(1, 0, 5, "f@10").sample(2, 0, 7, "f@2a");
  builder.batch().locations[1].frames = {{"f", "/src/f.c", 3}, {"inlined", "/src/f.h", 9}};
  builder.sample(2, 7, 1, "f@11");
  given(builder);
  EXPECT_EQ(folded(), "w;f 6\nw;f;inlined 7\n");
  EXPECT_EQ(folded({"--sort-key", "address"}),
            "w;f@0x10 5\nw;f@0x11 1\nw;f@0x2a (f.c:3);inlined@0x2a (f.h:9) 7\n");
}

TEST_F(Folded, GoesToAFileWithoutHarmingOthers) {
  given(RecordingBuilder().sample(1, 0, 5, "f"));
  const std::string out = dir_.write("out", "older");
  EXPECT_EQ(attempt({"export", "-o", "out", "--pid", "9"}).status, 1);
  EXPECT_EQ(read_file(out), "older");
  EXPECT_EQ(folded({"-o", "out"}), "");
  EXPECT_EQ(read_file(out), "t1;f 5\n");

  EXPECT_THAT(attempt({"export", "-o", "recording.dwell"}).err, HasSubstr("it is a recording"));
  EXPECT_THAT(attempt({"export", "-o", "missing/out"}).err, HasSubstr("cannot write missing/out"));
  EXPECT_THAT(attempt({"export", "-o", "/dev/full"}).err, HasSubstr("no space left"));
  EXPECT_EQ(folded(), "t1;f 5\n");
  EXPECT_EQ(run({"ls", dir_.path()}).out, "out\nrecording.dwell\n");
}

}  // namespace
}  // namespace dwell::test
