#include <gmock/gmock.h>

#include "base/fd.h"
#include "read/corpus.h"
#include "read/encodings.h"
#include "read/imported.h"

namespace dwell::test {
namespace {

using Weights = std::map<std::string, std::int64_t>;

TEST(BccText, OffcputimeKeepsThreadsMissedStacksAndMicroseconds) {
  const Imported file = Imported::of_file(fixture_path("offcputime.bcc.txt"));
  EXPECT_EQ(
      file.folded("offcpu"),
      (Weights{{"pool (a) 1;Queue<void (*)(int)>::pop(int, char);read;-;pipe_read;schedule", 17},
               {"4242;[Missed User Stack];schedule", 250},
               {"x;[no stack]", 300},
               {"pool (a) 1;0x00007f0000002000;Ljava/lang/Thread;::run;schedule+0x10", 4000}}));
  EXPECT_EQ(file.answer("SELECT len(frames) FROM samples JOIN stacks USING (stack_id) "
                        "WHERE weight = 4000"),
            "3");
  EXPECT_EQ(file.answer("SELECT tid, name FROM threads ORDER BY ALL"),
            "40 4242 | 40 pool (a) 1 | 41 x");
  EXPECT_EQ(file.recording().meta("unit:offcpu"), "microseconds");
  EXPECT_EQ(file.losses(), "");
}

TEST(BccText, AWakerStandsOnTopOfTheStackThatItWoke) {
  EXPECT_EQ(Imported::of_file(fixture_path("offwaketime.bcc.txt")).folded("offcpu"),
            (Weights{{"log 2;read;pipe_read;schedule;--;pipe_write;write;main;disk writer", 1200},
                     {"7;schedule;--;[unknown]", 30}}));
  EXPECT_EQ(Imported::of_bytes("    target:   cat\n    ffffffff81000010 pipe_write\n"
                               "    ffffffff81000020 vfs_write\n    waker:    sh\n        8\n")
                .folded("offcpu"),
            (Weights{{"cat;--;pipe_write;vfs_write;sh", 8}}));
}

TEST(BccText, AProfileCountsSamplesOfRunningThreads) {
  const Imported file = Imported::of_file(fixture_path("profile.bcc.txt"));
  EXPECT_EQ(file.folded("samples"),
            (Weights{{"[worker];main;spin", 2}, {"[worker];main;stage 2;face", 5}}));
  EXPECT_EQ(file.answer("SELECT DISTINCT state FROM samples"), "running");
}

TEST(BccText, AnOldThreadLineMayBeOnlyDigits) {
  EXPECT_EQ(Imported::of_bytes("Tracing off-CPU time (us) of all threads by kernel stack.\n"
                               "    schedule\n    1234\n        5\n\n    77\n        6\n")
                .folded(),
            (Weights{{"1234;schedule", 5}, {"77;[no stack]", 6}}));
}

TEST(BccText, StrayLinesAndACutStackAreCounted) {
  const Imported file = Imported::of_bytes(
      "    schedule\nfailed to get syms\n    -   sh (3)\n        5\n\n    schedule\n    pipe_r");
  EXPECT_EQ(file.folded("weight"), (Weights{{"sh;schedule", 5}}));
  EXPECT_EQ(file.losses(),
            "stacks without their number, first at line 6: 1 | "
            "unreadable lines, first at line 2: 1");
}

TEST(BpftraceText, EachMapIsAnEventAndTheRestOfAKeyNamesTheThread) {
  const Imported file = Imported::of_file(fixture_path("maps.bpftrace.txt"));
  EXPECT_EQ(file.folded("@waits"),
            (Weights{{"Web Content;Queue<void (*)(int)>::pop(int, char)+7;read+18;"
                      "entry_SYSCALL_64_after_hwframe+118;pipe_read+12;schedule+41",
                      30},
                     {"Web Content;0x7f0000001000", 4},
                     {"7;[no stack]", 5}}));
  EXPECT_EQ(file.folded("@calls"),
            (Weights{{"db [1], 42;main+9;write+20;entry_SYSCALL_64+3;vfs_write+1", 8}}));
  EXPECT_EQ(file.folded("@"), (Weights{{"[no stack]", 11}}));
  EXPECT_EQ(file.answer("SELECT weight, labels FROM samples WHERE event = '@usecs'"),
            R"x(41 {"(..., 0)":1,"[8K, 16K)":40})x");
  EXPECT_EQ(file.losses(), "");
}

TEST(BpftraceText, EntriesWithoutAStackOrANumberAreCounted) {
  const Imported file =
      Imported::of_bytes("@[\n    f+1\n]: 2\n@start[12]: 99\n@n: 3\nstray text\n@[\n    g+");
  EXPECT_EQ(file.folded(), (Weights{{"f+1", 2}}));
  EXPECT_EQ(file.losses(),
            "map entries without a stack, first at line 4: 2 | "
            "stacks without their number, first at line 7: 1 | "
            "unreadable lines, first at line 6: 1");
}

TEST(BpfTextCorpus, GivesTheTotals) {
  DWELL_NEED_CORPUS();
  for (const auto& [name, facts] : corpus_files("bpf-text")) {
    const Imported file = Imported::of_file(corpus_path(name));
    EXPECT_EQ(file.losses(), "") << name;
    for (const auto& [fact, value] : facts) {
      const std::string total = fact == "stacks" || fact == "lines" ? "count(*)" : "sum(weight)";
      EXPECT_EQ(file.answer("SELECT " + total + " FROM samples"), value) << name << " " << fact;
    }
  }
}

TEST(BpfTextCorpus, GivesTheExpectedStacksAndKeepsTheEmptyOnes) {
  DWELL_NEED_CORPUS();
  // The script that made this file drops the empty keys, and takes the "@[" after one for a frame.
  const std::string text =
      read_file(corpus_path("bpf-text/bpftrace-kstack.expected.folded")).value_or("");
  Weights expected = Imported::of_bytes(replaced(text, ";@[ ", " ")).folded();
  expected["[no stack]"] = 1631;
  EXPECT_EQ(Imported::of_file(corpus_path("bpf-text/bpftrace-kstack.txt")).folded(), expected);
}

TEST(BpfText, WhatTheToolLostIsALoss) {
  EXPECT_EQ(Imported::of_bytes("Lost 5 events\n@[\n    a+1\n]: 2\nLost 7 events\n").losses(),
            "events that bpftrace lost: 12");
  EXPECT_EQ(Imported::of_bytes("    f\n    -       a (12)\n        3\n\n"
                               "WARNING: 27 stack traces could not be displayed.\n")
                .losses(),
            "stacks that bcc could not keep: 27");
}

}  // namespace
}  // namespace dwell::test
