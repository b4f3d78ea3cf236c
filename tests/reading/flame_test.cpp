// The flame graph, as a file and in a real browser.
#include <unistd.h>

#include "base/fd.h"
#include "reading/reading_fixture.h"
#include "render/flame.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

RecordingBuilder app(const std::string& waiting_stack) {
  RecordingBuilder builder;
  builder.meta("target", "./app '<b>' ]]> &")
      .thread(1, "app")
      .wait(1, 0, 20 * kMs, waiting_stack)
      .sample(1, 20 * kMs, 20 * kMs, "main;parse")
      .sample(1, 40 * kMs, 40 * kMs, "main;parse;parse;lex")
      .sample(1, 80 * kMs, 20 * kMs, "main;z(</text><script>1</script>]]>&\"\x01\xef\xbf\xbf");
  return builder;
}

class Flame : public ReadingTest {
 protected:
  void SetUp() override { given(app("main;fetch")); }
};

TEST_F(Flame, IsWholeWithoutItsScript) {
  const std::string svg = output({"flame"});
  const std::string drawing = svg.substr(0, svg.find("<script>"));
  EXPECT_THAT(drawing, StartsWith("<?xml"));
  EXPECT_THAT(drawing, ContainsRegex("x=\"20.000%\" y=\"36\" width=\"60.000%\"[^>]*><title>parse\n"
                                     "60.0 ms, 60.0% of all, self 20.0 ms\nrunning 60.0 ms"));
  EXPECT_THAT(drawing, HasSubstr("fill=\"#ee8866\"/><text x=\"17\" y=\"63\">running 80.0%"));
  EXPECT_THAT(drawing,
              HasSubstr("<rect x=\"80.00%\" width=\"100%\" height=\"17\" fill=\"#99ddff\""));
  EXPECT_THAT(drawing,
              HasSubstr(">z(&lt;/text&gt;&lt;script&gt;1&lt;/script&gt;]]&gt;&amp;\"\\x01"));
  EXPECT_THAT(svg, Not(ContainsRegex("href|src=|@import|url\\(")));
}

TEST_F(Flame, InvertedStartsFromTheInnermostFunctions) {
  const std::string svg = output({"flame", "--inverted"});
  EXPECT_THAT(svg, ContainsRegex("x=\"20.000%\" y=\"18\" width=\"40.000%\"[^>]*><title>lex\n"));
  EXPECT_EQ(output({"flame", "--order", "callee"}), svg);
}

TEST_F(Flame, GivesItsTreeAsJson) {
  EXPECT_EQ(output({"flame", "--format", "json", "--to", "1ms"}),
            R"({"name":"all","total_ns":1000000,"self_ns":0,"percent":100.0,)"
            R"("states":{"sleeping":1000000},"children":[)"
            R"({"name":"app","total_ns":1000000,"self_ns":0,"percent":100.0,)"
            R"("states":{"sleeping":1000000},"children":[)"
            R"({"name":"main","total_ns":1000000,"self_ns":0,"percent":100.0,)"
            R"("states":{"sleeping":1000000},"children":[)"
            R"({"name":"fetch","total_ns":1000000,"self_ns":1000000,"percent":100.0,)"
            R"("states":{"sleeping":1000000},"children":[]}]}]}]})"
            "\n");
}

TEST_F(Flame, ObeysOnlyAThresholdThatWasChosen) {
  given(RecordingBuilder().sample(1, 0, 999, "main;big").sample(1, 999, 1, "main;tiny"));
  EXPECT_THAT(output({"flame"}), HasSubstr(">tiny<"));
  EXPECT_THAT(output({"flame", "--threshold", "0.5"}), Not(HasSubstr(">tiny<")));
  EXPECT_THAT(output({"flame", "--print-limit", "1"}),
              AllOf(HasSubstr(">big<"), Not(HasSubstr(">tiny<"))));
}

TEST_F(Flame, KeepsTheHeaviestFramesOfAHugeTree) {
  RecordingBuilder builder;
  for (std::size_t i = 0; i < kMostFlameFrames; ++i) {
    builder.sample(1, 0, 1, "f" + std::to_string(i));
  }
  given(builder.sample(1, 0, 2, "x;y;heavy"));
  EXPECT_THAT(output({"flame"}), AllOf(HasSubstr(">heavy<"), HasSubstr("complete=\"false\"")));
}

TEST_F(Flame, GoesToAFileUnlessStdoutIsRedirected) {
  const Outcome outcome = run({"sh", "-c", "exec \"$0\" flame > /dev/null", build_path("dwell")},
                              {.directory = dir_.path(), .environment = {"HOME=" + dir_.path()}});
  EXPECT_THAT(outcome.err, HasSubstr("wrote flame.svg"));
  EXPECT_EQ(read_file(dir_ / "flame.svg"), output({"flame"}));
}

TEST_F(Flame, ZoomsAndSearchesInChromium) {
  if (!on_path("chromium")) GTEST_SKIP() << "chromium is not on PATH";
  // One stack makes the graph taller than the window.
  std::string tower = "main;fetch";
  for (int i = 0; i < 100; ++i) tower += ";retry";
  given(app(tower));
  std::string svg = output({"flame"});
  svg.insert(svg.rfind("</svg>"), "<script><![CDATA[{" +
                                      *read_file(source_path("tests/reading/flame_driver.js")) +
                                      "}]]></script>");
  Words command{"chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + dir_ / "profile",
                "--dump-dom",
                "file://" + dir_.write("driven.svg", svg)};
  // Chromium refuses to start as root with its sandbox.
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  const Outcome outcome = run(command, {.environment = {"HOME=" + dir_.path()}});
  EXPECT_THAT(outcome.out, HasSubstr(R"(
start: main 0+100,fetch 0+20,parse 20+60,lex 20+40
scrolled: true, header at 0
hover: main · 100 ms, 100.0% of all · running 80.0 ms (80.0%) · sleeping 20.0 ms (20.0%)
search ^parse$: Matched 60.0% of all
search LEX: Matched 0.0% of all
search lex|fetch: Matched 60.0% of all
search (: Matched 20.0% of all
zoom: main 0+100,fetch hidden,parse 0+100,lex 0+67
search lex: Matched 40.0% of all, 66.7% of this view
first escape: main 0+100,fetch hidden,parse 0+100,lex 0+67
second escape: main 0+100,fetch 0+20,parse 20+60,lex 20+40
reset: main 0+100,fetch 0+20,parse 20+60,lex 20+40
focus: search
scripts: 2
)")) << outcome.err;
}

}  // namespace
}  // namespace dwell::test
