#include <gmock/gmock.h>

#include "base/error.h"
#include "base/text.h"
#include "read/corpus.h"
#include "read/encodings.h"
#include "read/imported.h"
#include "support/process.h"

namespace dwell::test {
namespace {

using Weights = std::map<std::string, std::int64_t>;

// Of the lines of a folded file, by the plainest reading.
std::map<std::string, double> totals_in(std::string_view text) {
  std::map<std::string, double> totals;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t space = line.rfind(' ');
    if (space == std::string_view::npos) continue;
    // bcc leaves some frames empty.
    const std::size_t end = line[space - 1] == ';' ? space - 1 : space;
    totals[replaced(std::string(line.substr(0, end)), ";;", ";")] +=
        std::stod(std::string(line.substr(space)));
  }
  return totals;
}

TEST(FoldedFile, KeepsAwkwardFramesAndEveryLine) {
  const Imported file = Imported::of_file(fixture_path("awkward.folded"));
  EXPECT_EQ(
      file.folded(),
      (Weights{{"Web Content;main;std::function<void (int, char)>::operator()(int, char) const;"
                "lambda 2",
                7},
               {"1234;main;read;-;entry_SYSCALL_64_[k];vfs_read_[k]", 42},
               {"[x];main;nap;schedule;--;try_to_wake_up;hrtimer_wakeup;swapper/0", 500},
               {"#1;[Missed User Stack];schedule;-", 6},
               {"a;caf\\xe9;lib (old) v2.so+0x10", 3},
               {"Main$", 12},
               {"a;idle", 0},
               {"[no stack]", 9}}));
  EXPECT_EQ(file.answer("SELECT event, count(*), max(dur) FROM samples GROUP BY 1"), "weight 9 0");
  EXPECT_EQ(file.answer("SELECT count(*), max(name) = '' FROM threads"), "1 true");
  EXPECT_EQ(file.answer("SELECT path FROM modules"), "[kernel]");
  EXPECT_EQ(file.losses(), "");
}

TEST(FoldedFile, FractionsStayExact) {
  const Imported file = Imported::of_file(fixture_path("fractions.folded"));
  EXPECT_EQ(file.answer("SELECT weight FROM samples ORDER BY 1"), "125 | 2000 | 10500 | 1500000");
  EXPECT_EQ(file.recording().meta("unit:weight"), "thousandths");
  EXPECT_EQ(run_dwell({"export", fixture_path("fractions.folded"), "--format", "folded"}).out,
            "app;main;parse 10.5\napp;main;render 0.125\napp;main;send 1500\napp;main;wait 2\n");
}

TEST(FoldedFile, WhatCannotBeKeptExactIsCounted) {
  const Imported fine = Imported::of_bytes("a;b 0.0000015\n");
  EXPECT_EQ(fine.folded(), (Weights{{"a;b", 2}}));
  EXPECT_EQ(fine.losses(), "weights that were rounded, first at line 1: 1");
  const Imported large =
      Imported::of_bytes("a;b 9007199254740993\na;c 9223372036854775807\na 1e99");
  EXPECT_EQ(large.folded(), (Weights{{"a;b", 9007199254740993}}));
  EXPECT_EQ(large.losses(), "weights too large to add up, first at line 2: 2");
}

TEST(FoldedFile, TwoColumnsAreTwoEvents) {
  const Imported file = Imported::of_file(fixture_path("differential.folded"));
  EXPECT_EQ(file.folded("before"),
            (Weights{{"app;main;parse", 10}, {"app;main;render", 0}, {"app;main;stage 2", 5}}));
  EXPECT_EQ(file.number("SELECT sum(weight) FROM samples WHERE event = 'after'"), 16);
}

TEST(FoldedFile, LeavesThatEndInANumberAreNoSecondColumn) {
  EXPECT_EQ(Imported::of_bytes("a;step 1 5\n").folded(), (Weights{{"a;step 1", 5}}));
  EXPECT_EQ(Imported::of_bytes("a;step 1 5\na;step 1;step 2 -6\n").folded("weight"),
            (Weights{{"a;step 1", 5}, {"a;step 1;step 2", -6}}));
}

TEST(FoldedFile, PromptsAndTitlesAreNoStacks) {
  const Imported file = Imported::of_bytes(
      "[me@host src]# profile -f 30\nbash-5.2$ sleep 5\nPS C:\\src> ssh host profile -f 3\n"
      "$ cd /tmp; profile -f 4\nResults\nThe login service on day 2\n^Ca;b 1\nme@host:~$ \n");
  EXPECT_EQ(file.folded(), (Weights{{"a;b", 1}}));
  EXPECT_EQ(file.losses(),
            "lines above the stacks that end in a number, taken for a title, first at line 6: 1");
}

TEST(FoldedFile, UnreadableLinesAreCountedWithTheFirst) {
  const Imported file = Imported::of_bytes("a;b 1\na;c 2\noops\n\na;d 4\na;e");
  EXPECT_EQ(file.number("SELECT sum(weight) FROM samples"), 7);
  EXPECT_EQ(file.losses(), "unreadable lines, first at line 3: 2");
}

TEST(FoldedFile, OtherTextIsNotTakenForIt) {
  for (const char* text : {"int main() {\n  int a = 1; return a + 2\n}\nf();\ng();\n",
                           "name,count\na,1\nb,2\n", "It was the year 2020\n", "1\n2\n3\n"}) {
    EXPECT_THROW(Imported::of_bytes(text), Error) << text;
  }
}

TEST(FoldedFile, ALineMayBeLongerThanTheHeadThatIsJudged) {
  std::string stack;
  for (int i = 0; i < 3000; ++i) stack += std::string(100, 'f') + ";";
  EXPECT_EQ(Imported::of_bytes(stack + "leaf 3\n").answer("SELECT len(frames) FROM stacks"),
            "3001");
}

TEST(FoldedCorpus, GivesTheTotalsAndExportsTheSameStacks) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("folded")) {
    SCOPED_TRACE(name);
    const Imported file = Imported::of_file(corpus_path(name));
    EXPECT_EQ(file.losses(), "");
    for (const auto& [fact, value] : facts) {
      if (fact == "lines") continue;
      const std::string event =
          fact == "total_weight" ? "weight" : fact.substr(fact.rfind('_') + 1);
      const bool scaled = file.recording().meta("unit:" + event) == "thousandths";
      EXPECT_EQ(
          file.answer(std::string("SELECT count(*), sum(weight)") + (scaled ? " / 1000" : "") +
                      " FROM samples WHERE event = '" + event + "'"),
          facts.at("lines") + " " + value);
    }
    if (!facts.contains("total_weight")) continue;
    EXPECT_EQ(totals_in(run_dwell({"export", corpus_path(name), "--format", "folded"}).out),
              totals_in(read_file(corpus_path(name)).value_or("")));
  }
}

TEST(FoldedFile, LinesThatResembleCommentsBannersOrTwoColumnsKeepTheirWeight) {
  EXPECT_EQ(Imported::of_bytes("#1 worker 30\nmain;a 4\nTracing agent 7\n$ x;b 1\n").folded(),
            (Weights{{"#1 worker", 30}, {"main;a", 4}, {"Tracing agent", 7}, {"$ x;b", 1}}));
  EXPECT_EQ(Imported::of_bytes("main;worker 1 30\nmain;worker 2 50\n").folded(),
            (Weights{{"main;worker 1", 30}, {"main;worker 2", 50}}));
  EXPECT_THAT(Imported::of_bytes("main;a 1,234\nmain;b 999\n").losses(),
              testing::HasSubstr("comma was taken for a decimal point, first at line 1"));
}

}  // namespace
}  // namespace dwell::test
