#include <fmt/core.h>
#include <gmock/gmock.h>

#include "read/encodings.h"
#include "read/futex_story.h"
#include "read/perf_script/symbols.h"

namespace dwell::test {
namespace {

using Weights = std::map<std::string, std::int64_t>;

constexpr const char* kStacksFixture = "perf-script-stacks.txt";
const Weights kCycles{{"shop;main;load;copy_page_[k]", 1000},
                      {"pool 2;[libc.so.6];price;std::max<int>", 2000},
                      {"pool 2;[no stack]", 500}};
constexpr const char* kSamples =
    "SELECT name, samples.tid, ts, event, weight, array_to_string(frames, ';') FROM samples "
    "JOIN threads USING (thread_id) JOIN stacks USING (stack_id) ORDER BY ALL";

std::string frame(std::string_view text, std::uint64_t address = 0x1000) {
  return fmt::format("\t{:16x} {}\n", address, text);
}

TEST(PerfScript, ReadsSamplesWithTheirStacksAndModules) {
  const Imported file = Imported::of_file(fixture_path(kStacksFixture));
  EXPECT_EQ(file.format(), "perf script");
  EXPECT_EQ(file.losses(), "");
  EXPECT_EQ(file.folded("cycles"), kCycles);
  EXPECT_EQ(file.folded("page-faults"), (Weights{{"shop;main", 7}}));
  EXPECT_EQ(file.answer("SELECT pid, tid FROM threads ORDER BY tid"), "100 100 | 100 101");
  EXPECT_EQ(file.answer("SELECT DISTINCT path FROM frames JOIN locations USING (location_id) JOIN "
                        "modules USING (module_id) WHERE name IN ('load', 'std::max<int>')"),
            "/opt/my shop (v2)/shop");
}

TEST(PerfScript, TracepointsFillTheTablesOfATrace) {
  expect_futex_story(Imported::of_file(fixture_path("perf-script-tracepoints.txt")));
}

TEST(PerfScript, ReadsEachChoiceOfColumns) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a b    12 [001]     5.000001:         30 cycles:u: ", "a b 12 0 cycles:u 30 f"},
      {"a b    10/12    K         5.000000001:         30 cpu/event=0x3c/: ",
       "a b 12 0 cpu/event=0x3c/ 30 f"},
      {"a b    12 [001] U     2024-01-02 03:04:05.000006     5.000001: cycles: ",
       "a b 12 0 cycles 1 f"},
      {"a b    12 [-01]     5.000001:         30 ", "a b 12 0 samples 30 f"},
      {"a: 1    12 cpu-clock: ", "a: 1 12 0 cpu-clock 1 f"},
      {"a b    12         30 cycles: ", "a b 12 0 cycles 30 f"},
      {"a b    12 [001] 30 cycles: ", "a b 12 0 cycles 30 f"},
      {"a b         30 cycles: ", "a b -1 0 cycles 30 f"},
      {"a b    12 ", "a b 12 0 samples 1 f"},
      {"a b ", "a b -1 0 samples 1 f"},
      {"a b\t10/12 [001] 5.000001:\t\t30 task-clock:u:", "a b 12 0 task-clock:u 30 f"},
      {"a b    12     5.000001:         30 uops_issued:any: ", "a b 12 0 uops_issued:any 30 f"},
      {"# event : name = cycles, size = 112\na b    12     5.000001: ", "a b 12 0 cycles 1 f"}};
  for (const auto& [heading, expected] : cases) {
    const Imported file = Imported::of_bytes(heading + "\n" + frame("f+0x1 (/x)") + "\n");
    EXPECT_EQ(file.answer(kSamples) + file.losses(), expected) << heading;
  }
}

TEST(PerfScript, ReadsStacksWithoutAnyHeading) {
  const std::string stack = "\n" + frame("f") + frame("main") + "\n";
  EXPECT_EQ(Imported::of_bytes(stack + stack)
                .answer("SELECT weight, array_to_string(frames, ';') FROM samples JOIN stacks "
                        "USING (stack_id)"),
            "1 main;f | 1 main;f");
}

TEST(PerfScript, ReadsTheSampledAddressWithoutACallChain) {
  const Imported file = Imported::of_bytes(
      "             cc1    12     5.000000:          3 cycles:            401000 add+0x1 (/x)\n"
      "             cc1    12     5.000001:          4 cycles:             7f000 heap (//anon)"
      " ffffffff81000000 clear_page ([kernel.kallsyms])\n"
      "             cc1    12     5.000002:          5 cycles:            401000 add (/x) ABI:2 "
      "AX:0x1\n"
      "             cc1    12     5.000003:          6 cycles: \n");
  EXPECT_EQ(file.folded(),
            (Weights{{"cc1;add", 8}, {"cc1;clear_page_[k]", 4}, {"cc1;[no stack]", 6}}));
  EXPECT_EQ(file.losses(), "");
}

TEST(PerfScript, KeepsOddThreadNames) {
  const std::vector<std::string> names{"1234", "x",    "[a] [001]", "a 7", "dd",   "a/1",
                                       "#1",   "a: b", "x-1 [002]", "E",   "a\xc3"};
  std::string with_stacks;
  std::string without;
  Weights expected;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string columns = fmt::format("{:5} [000]     5.000000:          1 cycles: ", 10 + i);
    with_stacks += names[i] + " " + columns + "\n" + frame("f (/x)") + "\n";
    without += std::string(16 - names[i].size(), ' ') + names[i] + " " + columns +
               "             1000 f (/x)\n";
    expected[replaced(names[i], "\xc3", "\\xc3") + ";f"] = 1;
  }
  EXPECT_EQ(Imported::of_bytes(with_stacks).folded(), expected);
  EXPECT_EQ(Imported::of_bytes(without).folded(), expected);
}

TEST(PerfScript, ANumberIsPartOfTheNameIfOtherLinesHaveNoId) {
  const std::string rest = "     5.000000: cycles: \n" + frame("f (/x)") + "\n";
  EXPECT_EQ(Imported::of_bytes("main" + rest + "pool 2" + rest).folded(),
            (Weights{{"main;f", 1}, {"pool 2;f", 1}}));
}

std::string frames_in(const std::string& line) {
  std::string text;
  const auto printed = perf_script::parse_frame(line);
  if (!printed) return "no frame";
  for (const NamedFrame& each : perf_script::frames_of(*printed)) {
    text += fmt::format("{}{}|{}|", each.name, each.kernel ? "_[k]" : "", each.module);
  }
  return text;
}

TEST(PerfScript, FramesAreBareFunctions) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"std::function<int (int, int)>::operator() (/x)",
       "std::function<int (int, int)>::operator()|/x|"},
      {"A<void (*)(int)>::operator()(B<int (int)>) const+0x1f (/x)",
       "A<void (*)(int)>::operator()|/x|"},
      {"std::pair<int, int> f<void (int)>(int) [clone .cold] (/x)", "f<void (int)>|/x|"},
      {"(anonymous namespace)::f(int) (/x)", "(anonymous namespace)::f|/x|"},
      {"f(int)::{lambda(int)#1}::operator()", "f(int)::{lambda(int)#1}::operator()||"},
      {"Ptr<T>::operator-> (/x)", "Ptr<T>::operator->|/x|"},
      {"net/http.(*conn).serve (/x)", "net/http.(*conn).serve|/x|"},
      {"memcpy@@GLIBC_2.14+0x0 (/a (b)/c d.so (deleted))", "memcpy|/a (b)/c d.so|"},
      {"puts@plt (/smile :)/x)", "puts@plt|/smile :)/x|"},
      {"JS:*f app.js 12 (/tmp/perf-1.map)", "JS:*f app.js 12|/tmp/perf-1.map|"},
      {"La/B;::f->LC;::g+0x4 (/tmp/perf-1.map)", "LC;::g|/tmp/perf-1.map|a/B;::f|/tmp/perf-1.map|"},
      {"[unknown] ([unknown])", "[unknown]||"},
      {"[unknown] ([JIT app cache])", "[JIT app cache]|[JIT app cache]|"},
      {"([vdso])", "[vdso]|[vdso]|"},
      {"f ([xfs])", "f_[k]|[xfs]|"},
      {"f (/lib/modules/6.1/xfs.ko.xz)", "f_[k]|/lib/modules/6.1/xfs.ko.xz|"},
      {"f (/boot/vmlinux-6.1)", "f_[k]|/boot/vmlinux-6.1|"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(frames_in("\t 1000 " + text), expected);
  EXPECT_EQ(frames_in("ffffffff81000000 schedule"), "schedule_[k]||");
  EXPECT_EQ(frames_in("ffffffffffffffff [unknown] ([unknown])"), "[unknown]||");
  EXPECT_EQ(frames_in("ffffffffff600000 time ([vsyscall])"), "time|[vsyscall]|");
}

TEST(PerfScript, KeepsSemicolonsAndEscapesBytesThatAreNotUtf8) {
  const Imported file = Imported::of_bytes("a    12     5.000000: cycles: \n" + frame("f;g (/x)") +
                                           frame("caf\xe9 (/\xff)") + "\n");
  EXPECT_EQ(file.answer("SELECT frames[1], frames[2] FROM stacks"), "caf\\xe9 f;g");
}

TEST(PerfScript, ReadsSourceLines) {
  const Imported file = Imported::of_bytes("a    12     5.000000: cycles: \n" + frame("inner") +
                                           "  in.h:3 (inlined)\n" + frame("outer (/x)") +
                                           "  my file.c:20\n" + frame("start (/y)", 0x20) +
                                           "  y[20]\n" + frame("root (/y)", 0x30) + "  ??:0\n\n");
  EXPECT_EQ(
      file.answer("SELECT name, file, line, path FROM frames JOIN locations USING (location_id) "
                  "JOIN modules USING (module_id) WHERE line > 0 ORDER BY line"),
      "inner in.h 3 /x | outer my file.c 20 /x");
  EXPECT_EQ(file.folded(), (Weights{{"a;root;start;outer;inner", 1}}));
  EXPECT_EQ(file.losses(), "");
}

TEST(PerfScript, OffCpuSamplesWaitAndDoNotStretchTheRecording) {
  const Imported file = Imported::of_bytes(
      "a    12     5.000000:         10 cycles: \n" + frame("f (/x)") + "\n" +
      "a    12 18446744069.414584:    3000000 offcpu-time: \n" + frame("wait (/x)") + "\n");
  EXPECT_EQ(file.answer("SELECT ts, event, state, weight FROM samples ORDER BY weight"),
            "0 cycles running 10 | 0 offcpu-time sleeping 3000000");
}

TEST(PerfScript, ReadsSideBandRecords) {
  const Imported file = Imported::of_bytes(
      "perf-exec     0     0.000000: PERF_RECORD_COMM: perf-exec:10/10\n"
      "sh    10     5.000000: PERF_RECORD_COMM exec: sh:10/10\n"
      "sh    10     5.000000: PERF_RECORD_MMAP2 10/10: [0x1000(0x1000) @ 0 fe:00 2 0]: r-xp /x\n"
      "sh    10     5.000100: PERF_RECORD_FORK(10:11):(10:10)\n"
      ":11    11     5.000200: PERF_RECORD_SWITCH IN         \n"
      "a:b    11     5.000250: PERF_RECORD_COMM: a:b:10/11\n"
      "a:b    11     5.000300: PERF_RECORD_SWITCH OUT preempt\n"
      "a:b    11     5.000700: PERF_RECORD_SWITCH_CPU_WIDE IN           prev pid/tid:     0/0    \n"
      "PERF_RECORD_FINISHED_ROUND\n"
      "a:b    11     5.000800: PERF_RECORD_EXIT(10:11):(9:9)\n"
      "sh    10     5.000900: PERF_RECORD_LOST lost 42\n");
  EXPECT_EQ(file.answer("SELECT pid, name, end_ts - start_ts FROM threads WHERE tid = 11"),
            "10 a:b 600000");
  EXPECT_EQ(file.answer("SELECT dur, state FROM waits WHERE tid = 11 ORDER BY ts DESC LIMIT 1"),
            "400000 runnable");
  EXPECT_EQ(file.answer("SELECT count FROM losses"), "42");
}

TEST(PerfScript, ReadsTracepointsOfOldPerfAndOfSimpleperf) {
  const char* query = "SELECT name, fields FROM events";
  EXPECT_EQ(
      Imported::of_bytes("a    12 [000]     5.000000: kmalloc: bytes=8 node=1\n"
                         "a    12 [000]     5.000001: kmem:kfree: ptr=0x1 ffffffff81000000 kfree\n")
          .answer(query),
      R"(kmalloc {"bytes":8,"node":1} | kfree {"ptr":1})");
  EXPECT_EQ(Imported::of_bytes("a\t12/12 [000] 5.000000: 1 kmem:kmalloc:\n" + frame("f (/x)") +
                               "\ttracing data:\n\t\tbytes : 8\n\t\tnode : 1\n\n")
                .answer(query),
            R"(kmalloc {"bytes":8,"node":1})");
}

TEST(PerfScript, ReadsAFileAsPeopleSaveIt) {
  const std::string clean = fixture_bytes(kStacksFixture);
  const std::string expected = Imported::of_bytes(clean).answer(kSamples);
  for (const std::string& saved :
       {"\xef\xbb\xbf" + replaced(clean, "\n", "\r\n"), replaced(clean, "10.00", "10,00"),
        "me@host:~$ sudo perf script\nWarning:\nProcessed 9 events and lost 1 chunks!\n\n" + clean,
        replaced(clean, "\t", "        "), replaced(clean, "\n", "\n\n"),
        replaced(clean, "\n\n", "\n# a note\n"), clean.substr(0, clean.size() - 2)}) {
    const Imported file = Imported::of_bytes(saved);
    EXPECT_EQ(file.answer(kSamples) + file.losses(), expected) << saved;
  }
}

TEST(PerfScript, CountsUnreadableLinesAndGivesTheirFramesToNoOtherSample) {
  const std::string sample = "a    12     5.000000: cycles: \n" + frame("f (/x)");
  const Imported file =
      Imported::of_bytes(sample + "\nsomething else\n" + frame("g (/x)") + "\n" + sample);
  EXPECT_EQ(file.losses(), "unreadable lines, first at line 4: 2");
  EXPECT_EQ(file.folded(), (Weights{{"a;f", 2}}));
}

TEST(PerfScript, ACutFileGivesWhatItHoldsAndSaysSo) {
  const std::string whole = fixture_bytes(kStacksFixture);
  const Imported in_frame = Imported::of_bytes(whole.substr(0, whole.find("main+0x20") + 2));
  EXPECT_EQ(in_frame.folded(), (Weights{{"shop;[truncated];load;copy_page_[k]", 1000}}));
  EXPECT_THAT(in_frame.losses(),
              testing::StartsWith("records that may be cut short, first at line 10: 1"));

  const Imported in_period = Imported::of_bytes(whole.substr(0, whole.find("2000 cycles") + 2));
  EXPECT_EQ(in_period.folded(), (Weights{{"shop;main;load;copy_page_[k]", 1000}}));
  EXPECT_EQ(in_period.losses(), "records that may be cut short, first at line 12: 1");
}

TEST(PerfScript, SamplesWithoutAPeriodAreCountedAndNotTimed) {
  const Imported file = Imported::of_bytes("shop 7 1.0: cpu-clock:\n" + frame("load (/shop)"));
  EXPECT_EQ(file.recording().meta("unit:cpu-clock"), "count");
}

TEST(PerfScript, ADataAddressAndRegistersAreNoFrames) {
  const std::string sample = "shop  7     7f3fa0c70c40 brk\n" + frame("load") + frame("main", 0x20);
  const Imported file = Imported::of_bytes(sample + " ABI:2    AX:0x18 \n" + sample + "\n");
  EXPECT_EQ(file.folded(), (Weights{{"shop;main;load", 2}}));
  EXPECT_EQ(file.losses(), "");
}

TEST(PerfScript, AThreadThatMayHaveEndedDoesNotRunOn) {
  const Imported file = Imported::of_bytes(
      "shop 7 1.000000: PERF_RECORD_SWITCH IN\nshop 7 1.001000: PERF_RECORD_SWITCH OUT\n"
      "shop 7 1.002000: PERF_RECORD_SWITCH IN\nshop 8 1.009000: PERF_RECORD_SWITCH IN\n");
  EXPECT_EQ(file.answer("SELECT state, ns FROM thread_time WHERE tid = 7 ORDER BY 1"),
            "running 1000000 | sleeping 1000000 | unknown 7000000");
}

}  // namespace
}  // namespace dwell::test
