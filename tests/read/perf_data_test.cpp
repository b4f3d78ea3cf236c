// perf.data as other machines and other versions of perf write it.
#include <fcntl.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "analysis/sampled_events.h"
#include "base/fd.h"
#include "read/imported.h"
#include "read/perf_data/raw_fields.h"
#include "read/perf_data/record_types.h"
#include "read/perf_data_writer.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t kStart = 5'000'000'000;
constexpr const char* kTotals =
    "SELECT event, count(*), sum(weight) FROM samples WHERE event <> 'wall' GROUP BY 1 ORDER BY 1";

std::string fields(std::initializer_list<const char*> names) {
  std::string text;
  int offset = 8;
  for (const char* name : names) {
    text += std::string("\tfield:int ") + name + ";\toffset:" + std::to_string(offset) +
            ";\tsize:4;\tsigned:1;\n";
    offset += 4;
  }
  return text;
}

// `reader` runs for 100 ns and sleeps, until `the (writer)` wakes it 300 ns later.
PerfDataWriter story(bool big_endian) {
  PerfDataWriter file({{"cycles"},
                       {"sched:sched_switch", PERF_TYPE_TRACEPOINT, 31, PERF_SAMPLE_RAW,
                        fields({"prev_pid", "prev_state", "next_pid"})},
                       {"sched:sched_waking", PERF_TYPE_TRACEPOINT, 32, PERF_SAMPLE_RAW,
                        fields({"pid", "target_cpu"})}},
                      big_endian);
  const auto hit = [&](std::size_t event, std::uint32_t tid, std::uint64_t ts,
                       const std::string& own) {
    file.sample({.event = event,
                 .tid = tid,
                 .ts = kStart + ts,
                 .chain = {0x1200, 0x1100},
                 .raw = file.numbers(2, {30 + event, 0}) + file.numbers(4, {tid}) + own});
  };
  file.name(10, "reader");
  file.name(11, "the (writer)");
  file.map(10, 0x1000, 0x1000, "/opt/my app (old)/reader");
  // As from two CPUs' rings: not in the order of their times.
  hit(2, 11, 400, file.numbers(4, {10, 0}));
  hit(1, 11, 450, file.numbers(4, {11, 1, 10}));
  file.sample({.tid = 10, .ts = kStart, .period = 7, .chain = {0x1300, 0x1100}});
  hit(1, 10, 100, file.numbers(4, {10, 1, 11}));
  file.sample({.tid = 10, .ts = kStart + 500, .period = 5});
  return file;
}

void expect_story(const std::string& bytes) {
  const Imported file = Imported::of_bytes(bytes);
  EXPECT_EQ(file.format(), "perf.data");
  EXPECT_EQ(file.answer(kTotals), "cycles 2 12");
  EXPECT_EQ(file.answer("SELECT tid, name FROM threads ORDER BY tid"),
            "10 reader | 11 the (writer)");
  EXPECT_EQ(file.answer("SELECT ts, dur, state, runqueue_ns, waker_tid FROM waits WHERE tid = 10"),
            "100 350 sleeping 50 11");
  EXPECT_EQ(
      file.answer("SELECT fields->>'next_pid' FROM events WHERE name = 'sched_switch' ORDER BY ts"),
      "11 | 10");
  EXPECT_EQ(file.folded("cycles").at("reader;[no stack]"), 5);
}

TEST(PerfData, EveryFormByteOrderAndCompressionReadsAlike) {
  for (const bool big_endian : {false, true}) {
    for (const std::uint32_t packing :
         {0U, 0U + perf::kCompressedRecord, 0U + perf::kCompressed2Record}) {
      SCOPED_TRACE(testing::Message() << "big-endian " << big_endian << ", type " << packing);
      PerfDataWriter writer = story(big_endian);
      if (packing != 0) writer.compress(packing);
      expect_story(writer.file());
      expect_story(writer.pipe());
    }
  }
}

TEST(PerfData, TheFixturesAreTheStory) {
  for (const auto& [name, bytes] : {std::pair("perf-file.data", story(false).file()),
                                    std::pair("perf-pipe-big-endian.data", story(true).pipe())}) {
    if (std::getenv("DWELL_WRITE_FIXTURES") != nullptr) {
      const Fd file(open(fixture_path(name).c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644));
      ASSERT_TRUE(write_all(file.get(), bytes));
    }
    EXPECT_EQ(fixture_bytes(name), bytes) << "run this test with DWELL_WRITE_FIXTURES=1";
  }
}

TEST(PerfData, EachMemberOfAGroupGetsWhatItGained) {
  PerfDataWriter writer({{"cycles", PERF_TYPE_HARDWARE, 0, PERF_SAMPLE_READ},
                         {"instructions", PERF_TYPE_HARDWARE, 1, PERF_SAMPLE_READ}});
  writer.sample({.tid = 7, .ts = kStart, .counters = {100, 30}});
  writer.sample({.tid = 7, .ts = kStart + 1, .counters = {250, 30}});
  writer.sample({.tid = 7, .ts = kStart + 2, .counters = {300, 90}});
  EXPECT_EQ(Imported::of_bytes(writer.file())
                .answer("SELECT event, weight FROM samples WHERE event <> 'wall' ORDER BY 1, ts"),
            "cycles 100 | cycles 150 | cycles 50 | instructions 30 | instructions 60");
}

TEST(PerfData, AHybridCpusEventIsShownMergedAndUnlikeEventsAreNot) {
  PerfDataWriter writer({{"cpu_core/cycles/"}, {"cpu_atom/cycles/"}, {"cpu_core/instructions/"}});
  for (std::size_t event = 0; event < 3; ++event) {
    writer.sample({.event = event, .tid = 7, .ts = kStart + event, .period = 10U << event});
  }
  const Imported file = Imported::of_bytes(writer.file());
  const SampledEvent shown = shown_event(file.recording());
  EXPECT_EQ(shown.name, "cycles");
  EXPECT_EQ(file.number("SELECT sum(weight) FROM samples WHERE " + shown.condition()), 30);
  EXPECT_THAT(other_events(file.recording(), shown), testing::ElementsAre("instructions"));
}

TEST(PerfData, SwitchRecordsTellAPreemptionFromASleep) {
  PerfDataWriter writer({{"cycles"}});
  constexpr std::uint16_t kOut = PERF_RECORD_MISC_SWITCH_OUT;
  std::uint64_t ts = kStart;
  for (const int misc : {0, 0 + kOut, 0, kOut | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, 0}) {
    writer.side_band(PERF_RECORD_SWITCH, static_cast<std::uint16_t>(misc), "", 7, ts += 100);
  }
  EXPECT_EQ(
      Imported::of_bytes(writer.file()).answer("SELECT ts, dur, state FROM waits ORDER BY ts"),
      "100 100 sleeping | 300 100 runnable");
}

TEST(PerfData, OffCpuTotalsAreWaitingTime) {
  constexpr std::uint64_t kTotalsBegin = 0xffffffff00000000;
  PerfDataWriter writer({{"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
                         {"offcpu-time", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT}});
  writer.sample({.tid = 7, .ts = kStart, .period = 100});
  writer.sample({.tid = 7, .ts = kStart + 1000, .period = 100});
  writer.sample({.event = 1, .tid = 7, .ts = kTotalsBegin, .period = 800, .chain = {0x1200}});
  const Imported file = Imported::of_bytes(writer.file());
  EXPECT_EQ(file.answer(kTotals), "cpu-clock 2 200 | offcpu-time 1 800");
  EXPECT_EQ(
      file.answer(
          "SELECT state, sum(weight) FROM samples WHERE event = 'wall' GROUP BY 1 ORDER BY 2"),
      "running 200 | sleeping 800");
  EXPECT_EQ(file.number("SELECT max(end_ts) FROM threads"), 1000);
}

TEST(PerfData, ALongOffCpuWaitComesInASamplesRawField) {
  PerfDataWriter writer(
      {{"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
       {"offcpu-time", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_RAW}});
  writer.sample({.tid = 7, .ts = kStart, .period = 100});
  writer.sample(
      {.event = 1,
       .tid = 99,
       .ts = kStart + 1000,
       .raw = writer.numbers(4, {7, 7}) + writer.numbers(8, {600, 2, PERF_CONTEXT_USER, 0x1200})});
  EXPECT_EQ(Imported::of_bytes(writer.file()).answer("SELECT tid, ts, dur FROM waits"),
            "7 400 600");
}

TEST(PerfData, CountsWhatWasLostAndWhatItDoesNotKnow) {
  PerfDataWriter writer({{"cycles"}});
  writer.side_band(55, 0, "", 7, kStart);
  writer.sample({.tid = 7, .ts = kStart, .period = 3});
  writer.side_band(PERF_RECORD_LOST, 0, writer.numbers(8, {1, 40}), 7, kStart + 1);
  writer.side_band(56, 0, "", 7, kStart);
  const Imported file = Imported::of_bytes(writer.file());
  EXPECT_EQ(file.answer(kTotals), "cycles 1 3");
  EXPECT_EQ(file.losses(),
            "events that the file's recorder lost: 40 | "
            "records of an unknown type, first at byte 192 (type 55): 2");
}

TEST(PerfData, WhatAnArgumentPointsToIsNoArgument) {
  const Tracepoint chdir = parse_tracepoint(
      "syscalls:sys_enter_chdir",
      "name: sys_enter_chdir\nID: 7\nformat:\n"
      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
      "\tfield:int __syscall_nr;\toffset:8;\tsize:4;\tsigned:1;\n"
      "\tfield:const char * filename;\toffset:16;\tsize:8;\tsigned:0;\n"
      "\tfield:__data_loc char[] __filename_val;\toffset:24;\tsize:4;\tsigned:0;\n\n"
      "print fmt: \"\"\n");
  // The text has two bytes, at offset 28.
  const std::array<std::uint32_t, 8> hit{7, 0, 80, 0, 0x1000, 0, 2 << 16 | 28, '/'};
  const perf::RawFields raw_fields(chdir, std::as_bytes(std::span(hit)));
  std::array<std::uint64_t, 6> arguments{};
  EXPECT_EQ(raw_fields.arguments(arguments), 1U);
  EXPECT_THAT(arguments, testing::ElementsAre(0x1000, 0, 0, 0, 0, 0));
  EXPECT_EQ(raw_fields.text("__filename_val"), "/");
}

TEST(PerfData, ACutFileGivesWhatItHoldsAndSaysSo) {
  PerfDataWriter writer({{"cycles"}});
  const std::size_t sample_size = 72;
  for (std::uint64_t i = 0; i < 10; ++i) writer.sample({.tid = 7, .ts = kStart + i, .period = 2});
  const std::string pipe = writer.pipe();
  for (const std::string& cut : {writer.file().substr(0, 192 + 8 * sample_size + 20),
                                 pipe.substr(0, pipe.size() - sample_size - 20)}) {
    const Imported file = Imported::of_bytes(cut);
    EXPECT_EQ(file.answer(kTotals), "cycles 8 16");
    EXPECT_THAT(file.losses(), HasSubstr("cut short"));
  }
}

}  // namespace
}  // namespace dwell::test
