// Plots: their axes, their three forms, and `dwell plot`.
#include "render/plot.h"

#include <algorithm>

#include "analysis/needs.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/shell.h"
#include "reading/reading_fixture.h"
#include "render/plot_scale.h"
#include "traces/trace.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string axis_text(const Axis& axis, double least, double most) {
  Extent extent;
  extent.add(least);
  extent.add(most);
  const Scale scale(axis, extent, 5, true);
  std::string text = scale.title() + ":";
  for (const Scale::Tick& tick : scale.ticks()) text += " " + tick.label;
  return text;
}

TEST(PlotAxis, HasRoundTicksInASuitableUnit) {
  EXPECT_EQ(axis_text({"dur", Unit::duration}, 0, 37e6), "dur (ms): 0 10 20 30 40");
  EXPECT_EQ(axis_text({"ts", Unit::time}, 5.0001e9, 5.0004e9),
            "ts (s): 5.0001 5.0002 5.0003 5.0004");
  EXPECT_EQ(axis_text({"io", Unit::byte_rate}, 0, 1.4e9), "io (GB/s): 0 0.5 1.0 1.5");
  EXPECT_EQ(axis_text({"n", Unit::count}, 0, 2), "n: 0 1 2");
  EXPECT_EQ(axis_text({"ret"}, -4000, 3000), "ret: -4,000 -2,000 0 2,000 4,000");
  EXPECT_EQ(axis_text({"dur", Unit::duration, true}, 700, 3e6),
            "dur (log scale): 1 \u00b5s 10 \u00b5s 100 \u00b5s 1 ms");
  EXPECT_EQ(axis_text({"size", Unit::bytes, true}, 600, 4000),
            "size (log scale): 500 B 1 kB 2 kB 5 kB");
}

TEST(PlotAxis, PlacesEveryValueWhateverTheRange) {
  const std::vector<double> values{-1e199, -3, 0, 1e-300, 1e-9, 1, 1 + 1e-15, 1.8e19, 1e199};
  for (const bool log : {false, true}) {
    for (const double a : values) {
      for (const double b : values) {
        Extent extent;
        extent.add(a);
        extent.add(b);
        const Scale scale({"", Unit::duration, log}, extent, 8, true);
        EXPECT_THAT(scale.place(a), AllOf(testing::Ge(0), testing::Le(1))) << a << " " << b;
        EXPECT_THAT(scale.ticks().size(), AllOf(testing::Ge(2), testing::Le(12))) << a << " " << b;
      }
    }
  }
}

TEST(PlotData, StacksPanelsAndMarksStretches) {
  const Plot plot{
      .x = {"time", Unit::time},
      .panels = {{PlotKind::step, {"depth", Unit::count}, {{"", {{0, 1}, {10, 0}}}}},
                 {PlotKind::cumulative, {"moved", Unit::bytes}, {{"w", {{0, 5}, {10, 7}}}}}},
      .marked = {{2, 4}},
      .marked_label = "idle gap"};
  EXPECT_EQ(plot_tsv(plot),
            "time_ns\tvalue\tpanel\tseries\n0\t1\tdepth\t\"\"\n10\t0\tdepth\t\"\"\n\n\n"
            "0\t5\tmoved_bytes\t\"w\"\n10\t12\tmoved_bytes\t\"w\"\n");
  EXPECT_THAT(plot_svg(plot),
              AllOf(HasSubstr(">depth<"), HasSubstr(">moved (B)<"), HasSubstr(">time (ns)<"),
                    HasSubstr("class=\"marked\""), HasSubstr(">idle gap<")));
  EXPECT_THAT(plot_svg({.panels = {{}}}), HasSubstr(">no data<"));
}

class PlotCommand : public ReadingTest {
 protected:
  void SetUp() override {
    given(RecordingBuilder()
              .wait(1, 0, 10, "main;a", {.weight = 1000})
              .wait(1, 100, 12, "main;b", {.state = State::iowait})
              .wait(2, 50, 12, "main;a"));
  }

  std::string tsv(const std::string& query, const Words& flags = {}) {
    return output(Words{"plot", query, "-o", "-"} + flags);
  }

  std::string file(const std::string& name, const std::string& query, const Words& flags = {}) {
    output(Words{"plot", "recording.dwell", query, "-o", name} + flags);
    return read_file(dir_ / name).value_or("");
  }

  std::string gnuplot(const std::string& script) {
    const Outcome outcome =
        run({"gnuplot", "-e", "set print '-'; set terminal svg; set output 'g.svg'; " + script},
            {.directory = dir_.path()});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    return outcome.out;
  }
};

TEST_F(PlotCommand, SplitsSeriesByText) {
  EXPECT_EQ(
      tsv("SELECT state, dur, ts FROM waits;"),
      "ts\tdur\tseries\n0\t10\t\"sleeping\"\n50\t12\t\"sleeping\"\n\n\n100\t12\t\"iowait\"\n");
  EXPECT_EQ(tsv("FROM waits", {"--series", "tid", "--tid", "2"}),
            "ts\tdur\tseries\n50\t12\t\"2\"\n");
}

TEST_F(PlotCommand, DrawsAnIdOnlyWhenNothingElseIsLeft) {
  EXPECT_EQ(tsv("SELECT ts, tid, dur, thread_id FROM waits"), "ts\tdur\n0\t10\n50\t12\n100\t12\n");
  EXPECT_EQ(tsv("SELECT ts, tid FROM waits"), "ts\ttid\n0\t1\n50\t2\n100\t1\n");
}

TEST_F(PlotCommand, AddsUpAmountsOrRows) {
  EXPECT_EQ(tsv("SELECT ts, dur AS bytes FROM waits", {"--kind", "cumulative"}),
            "ts\tbytes\n0\t10\n50\t22\n100\t34\n");
  EXPECT_EQ(tsv("SELECT ts FROM waits", {"--kind", "cumulative"}),
            "ts\tcount\n0\t1\n50\t2\n100\t3\n");
}

TEST_F(PlotCommand, CountsASampledWaitForAllThatItStandsFor) {
  EXPECT_EQ(tsv("SELECT dur, count FROM waits"), "dur\tcount\n10\t100\n11\t0\n12\t2\n13\t0\n");
  EXPECT_THAT(
      tsv("SELECT ts, dur, count FROM waits", {"--kind", "heat-map"}),
      StartsWith("ts\tdur\tcount\n0.5\t10.5\t100\n0.5\t11.5\t0\n0.5\t12.5\t0\n\n1.5\t10.5\t0\n"));
  EXPECT_THAT(attempt({"plot", "SELECT dur FROM waits"}).err, HasSubstr("select the column count"));
}

TEST_F(PlotCommand, GuessesUnitsUnlessTold) {
  const std::string query = "SELECT ts * 1e7 AS wake_ts, max(dur) FROM waits GROUP BY 1";
  EXPECT_THAT(file("a.svg", query),
              AllOf(HasSubstr(">wake_ts (s)<"), HasSubstr(">max(dur) (ns)<")));
  EXPECT_THAT(file("a.svg", query, {"--x-unit", "bytes", "--y-label", "worst", "--log", "y"}),
              AllOf(HasSubstr(">wake_ts (GB)<"), HasSubstr(">worst (log scale)<")));
}

TEST_F(PlotCommand, SharesAPanelAmongColumnsOfOneUnit) {
  EXPECT_EQ(
      tsv("SELECT 1 AS ts, 2 AS a_ns, 3 AS b_ns, 4 AS bytes"),
      "ts\tvalue\tpanel\tseries\n1\t2\ta_ns_b_ns\t\"a_ns\"\n\n\n1\t3\ta_ns_b_ns\t\"b_ns\"\n\n\n"
      "1\t4\tbytes\t\"\"\n");
}

TEST_F(PlotCommand, LeavesOutWhatIsNoNumber) {
  EXPECT_EQ(tsv("FROM (VALUES (1, '2'), (2, 'nan'), (3, NULL), (NULL, '1'), (4, 'inf'), (5, 'a')) "
                "t(x, y)",
                {"--y", "y"}),
            "x\ty\n1\t2\n");
}

TEST_F(PlotCommand, KeepsOutliersAmongAMillionRows) {
  const std::string query =
      "SELECT i AS x, CASE i WHEN 654321 THEN 900 WHEN 123456 THEN -70 ELSE i % 7 END AS y "
      "FROM range(1000000) t(i)";
  for (const char* kind : {"line", "step", "scatter"}) {
    const std::string points = tsv(query, {"--kind", kind});
    EXPECT_THAT(points, AllOf(HasSubstr("\n654321\t900\n"), HasSubstr("\n123456\t-70\n"))) << kind;
    EXPECT_LT(std::count(points.begin(), points.end(), '\n'), 5000) << kind;
  }
  EXPECT_THAT(tsv(query, {"--kind", "histogram", "--x", "y"}), HasSubstr("\n900\t1\n"));
  EXPECT_THAT(tsv("SELECT i, 2 FROM range(1000000) t(i)", {"--kind", "cumulative"}),
              testing::EndsWith("\n999999\t2000000\n"));
}

TEST_F(PlotCommand, MergesTheSeriesThatHaveNoColour) {
  const std::string bins = tsv("SELECT 5 AS x, 'n' || least(i, 9) FROM range(20) t(i)");
  EXPECT_THAT(bins, StartsWith("x\tcount\tseries\n5\t11\t\"n9\"\n"));
  EXPECT_THAT(bins, testing::EndsWith("5\t3\t\"[3 more]\"\n6\t0\t\"[3 more]\"\n"));
}

constexpr const char* kAwkward =
    "SELECT i AS \"1 <x>\", i * 2 AS \"it's #y\", "
    "if(i < 2, '</text><script>&\"' || chr(9) || chr(10) || '#', 'b c') FROM range(5) t(i)";

TEST_F(PlotCommand, KeepsTextAsText) {
  EXPECT_THAT(file("a.svg", kAwkward, {"--title", "]]><b>\x01"}),
              AllOf(HasSubstr(">&lt;/text&gt;&lt;script&gt;&amp;\"\\x09\\x0a#<"),
                    HasSubstr(">1 &lt;x&gt;<"), Not(HasSubstr("<script")), Not(HasSubstr("<b>"))));
  // As R's read.delim wants it: one header, equally many fields, and doubled quotes within quotes.
  EXPECT_THAT(
      tsv(kAwkward),
      StartsWith("x1_x\tit_s_y\tseries\n0\t0\t\"</text><script>&\"\"\\x09\\x0a#\"\n1\t2\t"));
}

TEST_F(PlotCommand, WritesWhatGnuplotReadsAsItIs) {
  if (!on_path("gnuplot")) GTEST_SKIP() << "gnuplot is not on PATH";
  file("a.tsv", kAwkward);
  EXPECT_EQ(
      gnuplot("stats 'a.tsv' using 1:2 nooutput; print STATS_records, STATS_sum_y, STATS_blocks;"
              "stats 'a.tsv' index 1 using 1:2 nooutput; print STATS_records, STATS_min_y;"
              "plot 'a.tsv' using 1:2 with lines; print GPVAL_DATA_Y_MAX"),
      "5 20.0 2\n3 4.0\n8.0\n");
  file("b.tsv", "SELECT ts, dur, count FROM waits", {"--kind", "heat-map"});
  EXPECT_EQ(gnuplot("plot 'b.tsv' using 1:2:3 with image; print GPVAL_DATA_CB_MAX"), "100.0\n");
}

TEST_F(PlotCommand, DrawsEveryKindAsPng) {
  std::vector<std::string> pictures;
  for (const char* kind : {"line", "step", "cumulative", "scatter", "histogram", "heat-map"}) {
    const std::string png = file("a.PNG", kAwkward, {"--kind", kind, "--title", "same"});
    ASSERT_THAT(png, StartsWith("\x89PNG\r\n\x1a\n"));
    EXPECT_EQ(png.substr(16, 4), std::string("\0\0\x07\xd0", 4)) << "2000 pixels wide";
    EXPECT_EQ(std::count(pictures.begin(), pictures.end(), png), 0) << kind;
    pictures.push_back(png);
  }
  EXPECT_NE(file("a.png", kAwkward, {"--kind", "line", "--title", "mesa"}), pictures[0])
      << "no font";
}

TEST_F(PlotCommand, FiltersATracesViews) {
  given(traced(
      "0 thread 7 | 0 thread 8 state=sleeping | 100 block 7 | 400 wake 7 | 450 run 7 | 500 end"));
  EXPECT_EQ(tsv("SELECT ts, dur FROM spans", {"--tid", "7", "--from", "200ns", "--to", "450ns"}),
            "ts\tdur\n100\t300\n400\t50\n");
}

TEST_F(PlotCommand, ExplainsWhatItCannotDrawAndLeavesTheOldFile) {
  dir_.write("old.svg", "old");
  const std::vector<std::pair<Words, std::string>> cases{
      {{"SELECT state FROM waits"}, "no column of numbers"},
      {{"SELECT ts FROM waits", "--kind", "line"}, "no second column"},
      {{"FROM waits", "--y", "length"}, "no column 'length'"},
      {{"FROM waits WHERE false"}, "no rows"},
      {{"SELECT 1, NULL::INTEGER"}, "has a number in each"},
      {{"SELECT ts, dur FROM spans"}, "try: sudo dwell record --trace"},
      {{"SELECT ts, cpu FROM events"}, "-e SUBSYSTEM:EVENT"},
      {{"FROM wiats"}, "try: \"waits\""},
      {{"DROP VIEW waits"}, "one SELECT"},
      {{"recording.dwell"}, "no query given"}};
  for (const auto& [words, message] : cases) {
    const Outcome outcome = attempt(Words{"plot", "-o", "old.svg"} + words);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(attempt({"plot", "FROM waits", "-o", "a.jpg"}).status, 2);
  EXPECT_EQ(read_file(dir_ / "old.svg"), "old");
  EXPECT_EQ(run({"ls", dir_.path()}).out, "old.svg\nrecording.dwell\n");
}

TEST(ShellWord, ComesBackFromAShellAsItWas) {
  for (const std::string word :
       {"a.b", "", "a b", "it's", "'$HOME' \"`x`\" \\!", "*", "~", "#a", "{a,b}"}) {
    EXPECT_EQ(run({"bash", "-c", "printf %s. " + shell_word(word)}).out, word + ".");
  }
}

template <class Need>
std::string refusal(const RecordingBuilder& builder, Need need) {
  const ScratchDir dir;
  try {
    need(Recording(builder.write(dir / "r.dwell")));
  } catch (const Error& error) {
    return std::string(error.what()) + " / " + error.remedy();
  }
  return "none";
}

TEST(Needs, GiveTheCommandThatRecordsTheSameTarget) {
  const auto trace = [](const Recording& recording) { need_trace(recording, "idle", "switches"); };
  for (const auto& [target, arguments] : std::vector<std::pair<std::string, std::string>>{
           {"make 'a (pid 1)'", "-- make 'a (pid 1)'"},
           {"a (pid 12), b (pid 34)", "-p 12,34"},
           {"cgroup /sys/fs/cgroup/a b", "--cgroup '/sys/fs/cgroup/a b'"},
           {"the whole machine", "-a"}}) {
    EXPECT_THAT(refusal(RecordingBuilder().meta("target", target), trace),
                AllOf(StartsWith("idle needs switches"),
                      testing::EndsWith("/ sudo dwell record --trace " + arguments)));
  }
  EXPECT_EQ(refusal(traced("0 thread 7 | 9 end"), trace), "none");
}

TEST(Needs, KnowWakersAndTracepoints) {
  const auto wakers = [](const Recording& recording) { need_wakers(recording, "why"); };
  EXPECT_EQ(refusal(RecordingBuilder().meta("backend", "bpf"), wakers), "none");
  EXPECT_THAT(refusal(RecordingBuilder().meta("backend", "perf"), wakers),
              HasSubstr("--backend bpf"));
  const RecordingBuilder hits = traced("0 thread 7 | 5 hit a:start {} | 9 end");
  EXPECT_EQ(refusal(hits, [](const Recording& r) { need_tracepoint(r, "io", "a:start"); }), "none");
  EXPECT_THAT(refusal(hits, [](const Recording& r) { need_tracepoint(r, "io", "a:end"); }),
              HasSubstr("it has a:start / sudo dwell record --trace -e a:start -e a:end --"));
  EXPECT_THAT(refusal(RecordingBuilder().meta("tracepoints", "a:start a:end"),
                      [](const Recording& r) { need_tracepoint(r, "io", "a:end"); }),
              HasSubstr("it was recorded, and never hit"));
}

}  // namespace
}  // namespace dwell::test
