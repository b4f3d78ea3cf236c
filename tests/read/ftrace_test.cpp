#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "read/encodings.h"
#include "read/ftrace/entry.h"
#include "read/futex_story.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

constexpr const char* kKernel = "ftrace-kernel.txt";
constexpr const char* kEvents =
    "SELECT ts, cpu, tid, subsystem, name, fields FROM events ORDER BY ALL";
constexpr const char* kWaitStack =
    "SELECT array_to_string(frames, ';') FROM waits JOIN stacks USING (stack_id) WHERE tid = 10";

TEST(Ftrace, EachWriterAndWrapperFillsTheTablesOfATrace) {
  for (const char* name : {kKernel, "ftrace-trace-cmd.txt", "ftrace-atrace-compressed.bin",
                           "ftrace-systrace.json", "ftrace-systrace.html"}) {
    SCOPED_TRACE(name);
    const Imported file = Imported::of_file(fixture_path(name));
    EXPECT_EQ(file.format(), "ftrace");
    expect_futex_story(file);
  }
}

TEST(Ftrace, ReadsOlderWrappers) {
  const std::string text = fixture_bytes(kKernel);
  expect_futex_story(
      Imported::of_bytes(replaced(fixture_bytes("ftrace-atrace-compressed.bin"), "\n", "\r\r\n")));
  expect_futex_story(Imported::of_bytes("<html>\n<script>\n  var linuxPerfData = \"\\\n" +
                                        replaced(text, "\n", "\\n\\\n") + "\\n\";\n</script>\n"));
}

TEST(Ftrace, UndoesJsonEscapes) {
  const Imported file = Imported::of_bytes(
      R"({"systemTraceEvents": "a-1 [000] 5.000000: print: \"\u00e9\ud83d\ude00\u003c\\\/"})");
  EXPECT_EQ(file.answer("SELECT fields->>'buf' FROM events") + file.losses(), "\"é😀<\\/");
}

std::string columns_of(std::string_view line) {
  const auto entry = ftrace::parse_entry(line);
  if (!entry) return "unreadable";
  const Occasion& at = entry->at;
  return fmt::format("{}|{}|{}|{}|{}|{}|{}", at.comm, raw(at.pid.value_or(Pid{})),
                     raw(at.tid.value_or(Tid{})), at.cpu.value_or(0),
                     at.in_interrupt ? (*at.in_interrupt ? "irq" : "task") : "", at.ts,
                     entry->name);
}

TEST(Ftrace, ReadsEachLayoutOfColumns) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"             a b-12    [003]     5.000001: e: x", "a b|0|12|3||5000001000|e"},
      {"a-12      (     10) [003] d.h1.     5.000001: e: x", "a|10|12|3|irq|5000001000|e"},
      {"<idle>-0     (-----) [1003] dNs2 5.000001: e: x", "|0|0|1003|irq|5000001000|e"},
      {"<...>-12 [003] (   10) .... 5,000001: e: x", "|10|12|3|task|5000001000|e"},
      {"tmux: server-12 [003] 5.000000001: (+16) e: x", "tmux: server|0|12|3||5000000001|e"},
      {"mine:     tmux: server-12    [003]     5.000001: e: x",
       "tmux: server|0|12|3||5000001000|e"},
      {"mine:        a-12      3d..2.     5.000001: e: x", "a|0|12|3|task|5000001000|e"},
      {"       a-12        3d.H2.  345us+: e: x", "a|0|12|3|irq|345000|e"},
      {"       a-12        3d..2.  345us : e: x", "a|0|12|3|task|345000|e"},
      {"a-12 [003] ....         9876: e: x", "a|0|12|3|task|9876|e"},
      {"a-12 [003] 5.000001: sys_futex(uaddr: 1)", "a|0|12|3||5000001000|futex"},
      {"a-12 [003] 5.000001: sys_futex -> 0x0", "a|0|12|3||5000001000|futex"},
      {"a-12 [003] 5.000001: sched:sched_switch: x", "unreadable"},
      {"a-12 [003] 99999999999.000001: e: x", "unreadable"}};
  for (const auto& [line, expected] : cases) EXPECT_EQ(columns_of(line), expected) << line;
}

TEST(Ftrace, KeepsOddThreadNames) {
  const std::vector<std::string> names{"1234",  "x",     "Intent[E", "a-1 [002]",
                                       "a-1-2", "(a) b", "#1",       "a\xc3"};
  std::string text;
  std::string expected;
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += std::string(16 - names[i].size(), ' ') + names[i] +
            fmt::format("-{} [{:03}] .... 5.000000: e: x=1\n", 10 + i, i);
    expected += (i > 0 ? " | " : "") + replaced(names[i], "\xc3", "\\xc3");
  }
  EXPECT_EQ(Imported::of_bytes(text).answer("SELECT name FROM threads ORDER BY tid"), expected);
}

TEST(Ftrace, ANameCutToEightBytesDoesNotReplaceTheWholeOne) {
  const Imported file = Imported::of_bytes(
      "  <idle>-0       0d..2. 1us : sched_switch: swapper/0:0 [120] R ==> a long name:10 [120]\n"
      "a long n-10      0..... 2us : e: x=1\n");
  EXPECT_EQ(file.answer("SELECT name FROM threads"), "a long name");
}

TEST(Ftrace, AStackJoinsItsEventAcrossOtherCpusEntries) {
  EXPECT_EQ(Imported::of_file(fixture_path(kKernel)).answer(kWaitStack),
            "[libc.so.6];__x64_sys_futex_[k];futex_wait_[k];__schedule_[k]");
  const Imported file = Imported::of_bytes(
      "a-10 [000] 5.000000: sched_switch: a:10 [120] D ==> swapper/0:0 [120]\n"
      "b-11 [001] 5.000001: e: x=1\n"
      "a-10 [000] 5.000002: kernel_stack:         <stack trace >\n"
      "=> __schedule (ffffffff81000000)\n"
      "=> xfs_lock+0x1/0x20 [xfs] <ffffffffc0000000>\n"
      "=> ffffffffc1000000\n"
      "b-11 [001] 5.000003: <stack trace>\n"
      " => other\n"
      "a-10 [000] 5.000004: user_stack:           \t=> 0x401000\n"
      "\t=> /my lib (1)/a;b.so[+0x10] <00007f0000000010>\n"
      "\t=> 0x0\n"
      "<idle>-0 [000] 5.000100: sched_switch: swapper/0:0 [120] R ==> a:10 [120]\n");
  EXPECT_EQ(file.answer(kWaitStack),
            "[a;b.so];0x401000;0xffffffffc1000000_[k];xfs_lock_[k];__schedule_[k]");
  EXPECT_EQ(file.answer("SELECT count(*) FROM events") + file.losses(), "3");
}

TEST(Ftrace, AWaitWithAnEmptyStackKeepsItsWeight) {
  const Imported file = Imported::of_bytes(
      "a-10 [000] 5.000000: sched_switch: a:10 [120] S ==> swapper/0:0 [120]\n"
      "a-10 [000] 5.000001: <stack trace>\n"
      "<idle>-0 [000] 5.000100: sched_switch: swapper/0:0 [120] R ==> a:10 [120]\n");
  EXPECT_EQ(file.folded().at("a;[no stack]"), 100'000);
}

TEST(Ftrace, ReadsFunctionsAndMessages) {
  const Imported file = Imported::of_bytes(
      "a-10 [000] .... 5.000000: vfs_read <-ksys_read\n"
      "a-10 [000] .... 5.000001: sys_read+0x4/0x10 <-do_call.isra.0+0x1/0x2\n"
      "a-10 [000] .... 5.000002: schedule\n"
      "a-10 [000] 5.000003: function:             fput <-- close\n"
      "a-10 [000] 5.000004: bprint: first\n"
      " second\n");
  EXPECT_EQ(file.answer("SELECT name, fields FROM events ORDER BY ts") + file.losses(),
            R"(function {"ip":"vfs_read","parent_ip":"ksys_read"} | )"
            R"(function {"ip":"sys_read","parent_ip":"do_call.isra.0"} | )"
            R"(function {"ip":"schedule"} | function {"ip":"fput","parent_ip":"close"} | )"
            R"(bprint {"buf":"first\n second"})");
}

TEST(Ftrace, CountsLostAndOverwrittenEvents) {
  const Imported file = Imported::of_bytes(
      "# entries-in-buffer/entries-written: 2/1002   #P:2\n"
      "a-10 [000] 5.000000: e: x=1\n"
      "CPU:0 [LOST 30 EVENTS]\n"
      "a-10 [000] 5.000001: e: x=1\n"
      "mine: CPU:1 [4 EVENTS DROPPED]\n"
      "CPU:1 [EVENTS DROPPED]\n");
  EXPECT_EQ(file.answer("SELECT count FROM losses ORDER BY count"), "35 | 1000");
}

TEST(Ftrace, TellsTheMachineByItsCallsOrSaysThatItCannot) {
  const auto import = [](const std::string& above, const std::string& call) {
    return Imported::of_bytes(above + "a-10 [000] 5.000000: sys_enter: NR " + call +
                              "\na-10 [000] 5.000001: sys_exit: NR 0 = 0\n");
  };
  const char* query = "SELECT name FROM syscalls";
  for (const std::string number : {"202", "98", "240"}) {
    EXPECT_EQ(import("", number + " (7f000, 81, 1, 0, 0, 0)").answer(query), "futex");
  }
  const std::string plain = "63 (3, 7f000, 1, 0, 0, 0)";
  EXPECT_EQ(import("# arch : aarch64\n", plain).answer(query), "read");
  const Imported unknown = import("", plain);
  EXPECT_EQ(unknown.answer(query), "syscall_63");
  EXPECT_THAT(unknown.losses(), HasSubstr("no line tells the machine"));
}

TEST(Ftrace, SaysThatACountersTicksAreNoTimes) {
  const Imported file =
      Imported::of_bytes("a-10 [000] ....   100: e: x=1\na-10 [000] ....   107: e: x=1\n");
  EXPECT_EQ(file.answer("SELECT ts FROM events ORDER BY ts"), "0 | 7");
  EXPECT_THAT(file.losses(), HasSubstr("timed by a counter"));
}

TEST(Ftrace, ReadsAFileAsPeopleSaveIt) {
  const std::string clean = fixture_bytes(kKernel);
  const std::string expected = Imported::of_bytes(clean).answer(kEvents);
  for (const std::string& saved :
       {"\xef\xbb\xbf" + replaced(clean, "\n", "\r\n"), replaced(clean, " 5.000", " 5,000"),
        "me@host:~$ sudo cat trace\ncapturing trace... done\nTRACE:\n" + clean,
        replaced(clean, "\n", "\n\n##### CPU 1 buffer started ####\n"),
        clean.substr(0, clean.size() - 1)}) {
    const Imported file = Imported::of_bytes(saved);
    EXPECT_EQ(file.answer(kEvents) + file.losses(), expected) << saved;
  }
}

TEST(Ftrace, CountsUnreadableLinesFromTheFirst) {
  const Imported file = Imported::of_bytes(
      "a-10 [000] 5.000000: e: x=1\n"
      "a-10 [000] 5.000001: sched_switch: nonsense\n"
      "something else\n"
      "a-10 [000] 5.000002: e: x=1\n");
  EXPECT_EQ(file.losses(), "unreadable lines, first at line 2: 2");
  EXPECT_EQ(file.number("SELECT count(*) FROM events"), 2);
}

TEST(Ftrace, ACutFileGivesWhatItHoldsAndSaysSo) {
  const std::string whole = fixture_bytes(kKernel);
  const Imported file = Imported::of_bytes(whole.substr(0, whole.find("next_pid=10") + 10));
  EXPECT_EQ(file.number("SELECT count(*) FROM events"), 5);
  EXPECT_EQ(file.losses(), "records that may be cut short, first at line 14: 1");
  const std::string page = fixture_bytes("ftrace-systrace.html");
  EXPECT_THAT(Imported::of_bytes(page.substr(0, page.find("handled\n") + 8)).losses(),
              HasSubstr("cut short"));
  const std::string packed = fixture_bytes("ftrace-atrace-compressed.bin");
  EXPECT_THAT(Imported::of_bytes(packed.substr(0, packed.size() - 40)).losses(),
              HasSubstr("the zlib data is cut short"));
}

TEST(Ftrace, SaysWhyItCannotReadAFile) {
  EXPECT_THAT([] { Imported::of_bytes("# tracer: function_graph\n 0)   1.2 us | f();\n"); },
              testing::ThrowsMessage<Error>(HasSubstr("function_graph")));
  EXPECT_THAT([] { Imported::of_bytes(R"({"traceEvents": []})"); },
              testing::ThrowsMessage<Error>(HasSubstr("systemTraceEvents")));
}

}  // namespace
}  // namespace dwell::test
