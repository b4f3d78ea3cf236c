// Imported profiles, whose weights are not wall time.
#include "reading/reading_fixture.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Events : public ReadingTest {
 protected:
  void add(const std::string& event, std::int64_t weight, const std::string& stack) {
    builder_.batch().samples.push_back({.weight = weight,
                                        .thread = builder_.thread_of(1).id,
                                        .path = builder_.path_of(stack),
                                        .event = event});
  }
  void write(const std::string& name = "recording.dwell") {
    std::exchange(builder_, RecordingBuilder().thread(1, "")).write(dir_ / name);
  }
  void given_a_heap_profile() {
    builder_.meta("unit:alloc_space", "bytes").meta("main_event", "alloc_space");
    add("alloc_objects", 40'000, "main;parse");
    add("alloc_objects", 1, "main;load");
    add("alloc_objects", 1, "main;load");
    add("alloc_space", 1'000'000, "main;parse");
    add("alloc_space", 3'000'000, "main;load");
    write();
  }

  RecordingBuilder builder_ = RecordingBuilder().thread(1, "");
};

TEST_F(Events, TheReportNamesTheEventAndLeavesOutWhatNeedsWallTime) {
  given_a_heap_profile();
  EXPECT_EQ(output({"report"}),
            "recording.dwell\n"
            "Event: alloc_space, 4.0 MB in all\n"
            "Also, with --event: alloc_objects\n"
            "\n"
            "Heaviest\n"
            "  75.0%   3.0 MB  load\n"
            "                  ← main\n"
            "  25.0%   1.0 MB  parse\n"
            "                  ← main\n"
            "\n"
            "Calls, from callers (shares of the whole; threshold 0.5%)\n"
            "  total     size    self  function\n"
            " 100.0%   4.0 MB          main\n"
            "  75.0%   3.0 MB   75.0%  ├─ load\n"
            "  25.0%   1.0 MB   25.0%  └─ parse\n");
  EXPECT_THAT(output({"report", "--event", "alloc_objects"}), HasSubstr("40,000  parse"));
}

TEST_F(Events, NothingIsCalledNanosecondsThatIsNot) {
  given_a_heap_profile();
  EXPECT_THAT(output({"report", "--format", "json"}),
              AllOf(HasSubstr(R"("unit":"bytes")"), HasSubstr(R"("total_weight":4000000)"),
                    Not(HasSubstr(R"(total_ns)")), Not(HasSubstr(R"("ns")"))));
  EXPECT_THAT(output({"flame"}), AllOf(HasSubstr("Event alloc_space: 4.0 MB in all"),
                                       Not(HasSubstr("[unnamed]")), Not(HasSubstr("running"))));
}

TEST_F(Events, TheFilterAppliesToEveryCommand) {
  given_a_heap_profile();
  const Outcome exported = attempt({"export", "--event", "alloc_objects"});
  EXPECT_EQ(exported.out, "main;load 2\nmain;parse 40000\n");
  EXPECT_THAT(exported.err,
              HasSubstr("alloc_objects, unit count; also, with --event: alloc_space"));
  EXPECT_EQ(output({"sql", "recording.dwell", "SELECT sum(weight) AS n FROM samples", "--event",
                    "alloc_objects", "--format", "csv"}),
            "n\n40002\n");
  const Outcome unknown = attempt({"flame", "--event", "it's"});
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.err,
              AllOf(HasSubstr("has no event 'it's'"), HasSubstr("--event alloc_space")));
}

TEST_F(Events, WallTimeComesFirstOnlyIfItHasStacks) {
  builder_.sample(1, 0, 100, "[no stack]");
  add("cpu-clock:ppp", 2 * kMs, "main;spin");
  write();
  EXPECT_THAT(output({"report"}), HasSubstr("Event: cpu-clock:ppp, 2.00 ms in all\n"
                                            "Also, with --event: wall\n"));
  EXPECT_EQ(folded({"--event", "wall"}), "[no stack] 100\n");

  builder_.wait(1, 0, 100, "main;read");
  add("cpu-clock:ppp", 7, "main;spin");
  write("both.dwell");
  EXPECT_EQ(folded({"both.dwell"}), "main;read 100\n");
  EXPECT_EQ(folded({"both.dwell", "--event", "cpu-clock"}), "main;spin 7\n");
}

TEST_F(Events, AHybridCpusPartsAreMergedAndUnlikeEventsAreNot) {
  add("cpu_core/cycles/P", 5, "f");
  add("cpu_atom/cycles:P/", 2, "f");
  add("cpu_core/instructions/", 100, "f");
  add("cpu_core/r3c/", 1000, "f");
  add("cpu_atom/r3c/", 2000, "f");
  write();
  EXPECT_EQ(folded(), "f 7\n");
  EXPECT_EQ(folded({"--event", "cycles"}), "f 7\n");
  EXPECT_EQ(folded({"--event", "cpu_core/cycles/P"}), "f 5\n");
  EXPECT_EQ(folded({"--event", "instructions"}), "f 100\n");
  EXPECT_EQ(attempt({"export", "--event", "r3c"}).status, 1);
  EXPECT_THAT(output({"report"}),
              HasSubstr("cycles:P (merged from cpu_atom/cycles:P/, cpu_core/cycles/P), 7 in all"));
}

TEST_F(Events, WeightsAreScaledFromTheirUnit) {
  builder_.meta("unit:delay", "microseconds");
  add("delay", 1500, "f");
  add("cycles", 12'340'000'000, "f");
  write();
  EXPECT_THAT(output({"report", "--event", "delay"}), HasSubstr("1.50 ms  f"));
  EXPECT_THAT(output({"report", "--event", "cycles"}), HasSubstr("12.3 G  f"));
}

TEST_F(Events, NegativeWeightsAreNotLeftOutSilently) {
  add("delta", 5, "f");
  add("delta", -3, "g");
  write();
  const Outcome outcome = attempt({"export"});
  EXPECT_EQ(outcome.out, "f 5\n");
  EXPECT_THAT(outcome.err, HasSubstr("negative weight, -3 in all"));
}

TEST_F(Events, ADiffComparesLikeWithLike) {
  add("samples", 1000, "main;f");
  add("samples", 1001, "main;g");
  write("a.dwell");
  add("samples", 3000, "main;f");
  add("samples", 1002, "main;g");
  write("b.dwell");
  add("cycles", 1, "main;f");
  write("c.dwell");
  EXPECT_THAT(output({"diff", "a.dwell", "b.dwell"}),
              AllOf(HasSubstr("Largest change: f, 1,000 → 3,000, +2,000 (+200%)"),
                    testing::ContainsRegex("~ +g\n"), Not(HasSubstr("running"))));
  EXPECT_THAT(output({"diff", "a.dwell", "b.dwell", "--normalize"}),
              HasSubstr("scaled by 2, to the same total"));
  const Outcome unlike = attempt({"diff", "a.dwell", "c.dwell"});
  EXPECT_EQ(unlike.status, 1);
  EXPECT_THAT(unlike.err, HasSubstr("cannot compare samples (count) in a.dwell with cycles"));
}

}  // namespace
}  // namespace dwell::test
