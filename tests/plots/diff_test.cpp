// The view sampling_noise, and `dwell diff`.
#include "base/fd.h"
#include "reading/reading_fixture.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// `count` CPU samples of a millisecond.
RecordingBuilder& ticks(RecordingBuilder& builder, int count, const std::string& stack) {
  for (int i = 0; i < count; ++i) builder.sample(1, i * kMs, kMs, stack);
  return builder;
}

class Diff : public ReadingTest {
 protected:
  Outcome attempt_diff(const Words& flags = {}) {
    before_.write(dir_ / "a.dwell");
    after_.write(dir_ / "b.dwell");
    return attempt(Words{"diff", "a.dwell", "b.dwell"} + flags);
  }

  std::string diff(const Words& flags = {}) {
    const Outcome outcome = attempt_diff(flags);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  RecordingBuilder before_;
  RecordingBuilder after_;
};

TEST_F(Diff, VarianceComesFromTheRowsWeights) {
  given(RecordingBuilder()
            .sample(1, 0, 10, "cpu")
            .sample(1, 10, 20, "cpu")
            .wait(1, 30, 4, "sampled", {.weight = 10})
            .wait(1, 40, 500, "whole", {.runqueue_ns = 100})
            .sample(1, 600, 70, "[short waits]", State::sleeping));
  EXPECT_EQ(output({"sql", "--format", "csv",
                    "SELECT ns, variance::INTEGER AS v FROM sampling_noise ORDER BY path_id, ns"}),
            "ns,v\n30,500\n10,60\n100,0\n400,0\n70,0\n");
}

TEST_F(Diff, MarksWhatSamplingCouldHaveCaused) {
  ticks(ticks(before_, 100, "main;steady"), 10, "main;parse").wait(1, 0, 20 * kMs, "main;save");
  ticks(ticks(after_, 130, "main;steady"), 35, "main;parse").wait(1, 0, 21 * kMs, "main;save");
  const std::string text = diff();
  EXPECT_THAT(
      text,
      HasSubstr("Largest change: running in parse, 10.0 ms \u2192 35.0 ms, +25.0 ms (+250%)"));
  // The largest difference comes last, since it may be none. Totals by state are exact.
  EXPECT_THAT(text, ContainsRegex("\\+250% +running +parse\n[^\n]*\\+5.0% +sleeping +save\n"
                                  "[^\n]*\\+30% +~ +running +steady\n"));
  EXPECT_THAT(text, ContainsRegex("110 ms +165 ms +\\+55.0 ms +\\+50% +running\n"));
  EXPECT_THAT(
      diff({"--format", "json"}),
      AllOf(
          HasSubstr(
              R"({"function":"steady","state":"running","before_ns":100000000,"after_ns":130000000,)"
              R"("change_ns":30000000,"noise_ns":45497253,"within_noise":true})"),
          HasSubstr(
              R"({"frames":["main","save"],"state":"sleeping","before_ns":20000000,)"
              R"("after_ns":21000000,"change_ns":1000000,"noise_ns":0,"within_noise":false})")));
}

TEST_F(Diff, NormalizesTimesAndTheirNoiseByDuration) {
  ticks(before_, 100, "main;work").meta("duration_ns", "100000000");
  ticks(after_, 200, "main;work").meta("duration_ns", "200000000");
  EXPECT_THAT(diff(), HasSubstr("Largest change: running in work"));
  EXPECT_THAT(diff({"--normalize"}),
              AllOf(HasSubstr("scaled by 2,"), HasSubstr("No function differs")));
  // 3 * sqrt(100 * 2^2 + 200) ms.
  EXPECT_THAT(diff({"--normalize", "--format", "json"}),
              HasSubstr(R"("change_ns":0,"noise_ns":73484692,)"));
  EXPECT_THAT(diff({"--normalize", "--to", "50ms", "--format", "json"}),
              HasSubstr(R"("scale":1.0,)"));
  EXPECT_THAT(attempt_diff({"--normalize", "--from", "150ms"}).err,
              HasSubstr("no time of a.dwell"));
}

TEST_F(Diff, MatchesByNameWhateverTheThreadOrAddress) {
  before_.thread(1, "one").wait(1, 0, 10, "main@10;a@20").wait(1, 10, 10, "main@18;a@20");
  after_.thread(9, "nine").wait(9, 0, 20, "main@50;a@60");
  EXPECT_THAT(diff(), AllOf(HasSubstr("No function differs"), Not(HasSubstr("stack"))));
}

TEST_F(Diff, MergesTheUnnamedFramesOfAModuleThatWasRebuilt) {
  before_.wait(1, 0, 10, "example+0x10");
  after_.wait(1, 0, 30, "example+0x90");
  EXPECT_THAT(diff(), ContainsRegex("new +sleeping +example\\+0x90"));
  after_.batch().modules[0].build_id = "ab";
  EXPECT_THAT(diff(), ContainsRegex("\\+200% +sleeping +\\[example\\]"));
}

TEST_F(Diff, SetsAsideWhatIsAWaitForWorkInBoth) {
  for (const auto& [builder, length] : {std::pair{&before_, 100}, {&after_, 200}}) {
    builder->thread(1, "main").thread(2, "listener", 1);
    ticks(*builder, length, "main;work")
        .wait(2, 0, 2 * length * kMs, "listen;poll", {.syscall = "poll"});
  }
  EXPECT_THAT(diff(), AllOf(HasSubstr("waits for work"), Not(HasSubstr("listen"))));
  EXPECT_THAT(diff({"--idle"}), HasSubstr("Largest change: sleeping in listen"));
}

TEST_F(Diff, DrawsWhatVanishedAsWellAsWhatIsNew) {
  before_.wait(1, 0, 30 * kMs, "main;gone<b>").wait(1, 30 * kMs, 10 * kMs, "main;grew");
  after_.wait(1, 0, 40 * kMs, "main;grew").wait(1, 40 * kMs, 20 * kMs, "main;new");
  ticks(before_, 10, "main;same");
  ticks(after_, 9, "main;same");
  diff({"-o", "d.svg"});
  const std::string svg = read_file(dir_ / "d.svg").value_or("");
  const auto frame = [](const std::string& place, const std::string& name,
                        const std::string& colour) {
    return ContainsRegex(place + "[^>]*><title>" + name + "\n[^<]*</title><rect[^>]*fill=\"" +
                         colour);
  };
  EXPECT_THAT(svg,
              frame(R"(x="0.000%" y="0" width="30.000%")", "gone&lt;b&gt;", "#64a8e0\"/><path"));
  EXPECT_THAT(svg,
              frame(R"(x="30.000%" y="0" width="40.000%")", "grew", "#f08a4b\"/><rect x=\"75.00%"));
  EXPECT_THAT(svg, frame(R"(x="70.000%" y="0" width="20.000%")", "new", "#f08a4b\"/><path"));
  EXPECT_THAT(svg, frame(R"(x="90.000%" y="0" width="10.000%")", "same", "#f3ecc8"));
}

TEST_F(Diff, CopesWithAnEmptyRecordingAndWrongUse) {
  after_.wait(1, 0, 10, "main;a");
  const Outcome outcome = attempt_diff({"-o", "d.svg"});
  EXPECT_THAT(outcome.out, ContainsRegex("new +sleeping +a\n"));
  EXPECT_THAT(outcome.err, HasSubstr("a.dwell holds no stacks"));
  EXPECT_EQ(attempt({"diff", "a.dwell", "a.dwell", "-o", "d.svg"}).status, 0);
  EXPECT_EQ(attempt({"diff", "a.dwell"}).status, 2);
  EXPECT_THAT(attempt_diff({"-o", "b.dwell"}).err, HasSubstr("it is a recording"));
}

}  // namespace
}  // namespace dwell::test
