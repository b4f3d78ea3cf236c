// Small traces in LTTng's spellings, old and new.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/text.h"
#include "read/ctf/decoder.h"
#include "read/encodings.h"
#include "read/imported.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

constexpr const char* kPreamble = R"(/* CTF 1.8 */
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 64; align = 8; signed = true; } := s64;
trace { major = 1; minor = 8; byte_order = le;
        packet.header := struct { u32 magic; u32 stream_id; }; };
env { domain = "kernel"; kernel_release = "5.10.0"; };
clock { name = monotonic; freq = 1000000000; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := stamp;
stream { id = 0;
         packet.context := struct { u64 content_size; u64 packet_size; u64 events_discarded;
                                    u32 cpu_id; };
         event.header := struct { u32 id; stamp timestamp; }; };
)";

// The same packets in CTF 2, with one event: `tick`, whose 24 bytes are a number, flags and a
// truth. The count of discarded events serves as a packet's time: libbabeltrace2 2.1 aborts without
// one.
std::string ctf2_metadata() {
  const auto member = [](const char* name, int bits, const char* role,
                         const char* type = "unsigned-integer") {
    return fmt::format(R"({{"name":"{}","field-class":{{"type":"fixed-length-{}","length":{},)"
                       R"("byte-order":"little-endian"{}}}}})",
                       name, type, bits, *role != 0 ? fmt::format(R"(,"roles":["{}"])", role) : "");
  };
  const auto structure = [](const std::vector<std::string>& members) {
    return fmt::format(R"({{"type":"structure","member-classes":[{}]}})", fmt::join(members, ","));
  };
  const std::vector<std::string> fragments{
      R"("preamble","version":2)",
      R"("trace-class","packet-header-field-class":)" +
          structure({member("magic", 32, "packet-magic-number"),
                     member("stream_id", 32, "data-stream-class-id")}),
      R"("clock-class","id":"monotonic","frequency":1000000000)",
      R"("data-stream-class","default-clock-class-id":"monotonic","packet-context-field-class":)" +
          structure({member("content_size", 64, "packet-content-length"),
                     member("packet_size", 64, "packet-total-length"),
                     member("begin", 64, "default-clock-timestamp"), member("cpu_id", 32, "")}) +
          R"(,"event-record-header-field-class":)" +
          structure({member("id", 32, "event-record-class-id"),
                     member("timestamp", 64, "default-clock-timestamp")}),
      R"("event-record-class","name":"tick","payload-field-class":)" +
          structure({member("count", 64, ""), member("flags", 64, "", "bit-array"),
                     member("last", 64, "", "boolean")})};
  std::string text;
  for (const std::string& fragment : fragments) text += "\x1e{\"type\":" + fragment + "}\n";
  return text;
}

bool library_reads_ctf2() {
  ctf::load_library();
  return ctf::library_reads_ctf2();
}

std::string little_endian(std::uint64_t number, std::size_t width) {
  std::string bytes;
  for (; bytes.size() < width; number >>= 8) bytes += static_cast<char>(number);
  return bytes;
}

class CtfTrace : public testing::Test {
 protected:
  // A line is "TIME NAME FIELD=NUMBER...". Returns the bytes of one packet.
  std::string packet(std::uint32_t cpu, std::string_view lines, std::uint64_t discarded = 0) {
    std::string events;
    for (std::string_view line : split(trim(lines), '\n')) {
      const std::uint64_t ts = std::stoull(std::string(take_word(line)));
      const auto [id, is_new] = ids_.try_emplace(std::string(take_word(line)), ids_.size());
      events += little_endian(id->second, 4) + little_endian(ts, 8);
      std::string fields;
      for (std::string_view word; !(word = take_word(line)).empty();) {
        const std::vector<std::string_view> parts = split(word, '=');
        fields += fmt::format("s64 _{}; ", parts.at(0));
        events += little_endian(std::stoll(std::string(parts.at(1))), 8);
      }
      if (!is_new) continue;
      metadata_ += fmt::format(
          "event {{ name = \"{}\"; id = {}; stream_id = 0; fields := struct {{ {}}}; }};\n",
          id->first, id->second, fields);
    }
    const std::string bits = little_endian(8 * (36 + events.size()), 8);
    return little_endian(0xc1fc1fc1, 8) + bits + bits + little_endian(discarded, 8) +
           little_endian(cpu, 4) + events;
  }

  // As LTTng does, it puts the trace in a folder below the session's.
  Imported imported(const std::vector<std::string>& streams) const {
    session_.write("kernel/metadata", metadata_);
    for (std::size_t i = 0; i < streams.size(); ++i) {
      session_.write(fmt::format("kernel/channel0_{}", i), streams[i]);
    }
    return Imported::of_file(session_.path());
  }

  ScratchDir session_;
  std::string metadata_ = kPreamble;
  std::map<std::string, std::size_t> ids_;
};

constexpr const char* kOneFutexWait = R"(
    1000 sched_switch prev_tid=0 prev_state=0 next_tid=10
    1100 syscall_entry_futex uaddr=4096 op=128 val=0
    1110 sched_switch prev_tid=10 prev_state=1 next_tid=0
    1450 sched_switch prev_tid=0 prev_state=0 next_tid=10
    1460 syscall_exit_futex ret=0)";
constexpr const char* kItsWaker = R"(
    1000 sched_switch prev_tid=0 prev_state=0 next_tid=11
    1400 syscall_entry_futex uaddr=4096 op=129 val=1
    1410 sched_waking tid=10 target_cpu=0
    1420 syscall_exit_futex ret=1)";

void expect_one_futex_wake(const Imported& file) {
  EXPECT_EQ(file.losses(), "");
  EXPECT_EQ(file.answer("SELECT tid, ts, dur, runqueue_ns, waker_tid, syscall FROM waits"),
            "10 110 340 40 11 futex");
  EXPECT_EQ(file.answer("SELECT tid, name, dur, ret FROM syscalls ORDER BY ts"),
            "10 futex 360 0 | 11 futex 20 1");
  EXPECT_EQ(file.answer("SELECT waker_tid, woken_tid, address FROM futex_wakes"), "11 10 4096");
  EXPECT_EQ(file.answer("SELECT cpu, ts, dur, syscall FROM idle_gaps"), "0 110 340 futex");
}

TEST_F(CtfTrace, StreamsAreMergedIntoTheTablesOfATrace) {
  expect_one_futex_wake(imported({packet(0, kOneFutexWait), packet(1, kItsWaker)}));
}

TEST_F(CtfTrace, OldLttngsNamesMeanTheSame) {
  const auto old = [](const char* lines) {
    return replaced(
        replaced(replaced(lines, "syscall_entry_", "sys_"), "syscall_exit_futex", "exit_syscall"),
        "sched_waking", "sched_wakeup");
  };
  expect_one_futex_wake(imported({packet(0, old(kOneFutexWait)), packet(1, old(kItsWaker))}));
}

TEST_F(CtfTrace, AClockThatStepsBackIsCountedAndSurvived) {
  const Imported file = imported({packet(0, replaced(kOneFutexWait, "1450", "1050"))});
  EXPECT_EQ(file.number("SELECT count(*) FROM events"), 5);
  EXPECT_EQ(file.losses(), "steps back of the clock, first at time 0.000001110: 1");
  EXPECT_EQ(file.answer("SELECT sum(dur), min(dur) >= 0 FROM spans"), "460 true");
}

TEST_F(CtfTrace, ADateTooLateForARecordingIsALoss) {
  metadata_ = replaced(metadata_, "freq =", "absolute = true; offset_s = 5000000000; freq =");
  const Imported file = imported({packet(0, "1000 tick count=1\n2000 tick count=2")});
  EXPECT_EQ(file.number("SELECT count(*) FROM events"), 2);
  EXPECT_EQ(file.number("SELECT count(*) FROM meta WHERE key = 'start_realtime_ns'"), 0);
  EXPECT_THAT(file.losses(),
              HasSubstr("events dated after 2096, which lose their times, first at event 1: 2"));
}

TEST_F(CtfTrace, DiscardedEventsAreALoss) {
  const Imported file = imported({packet(0, kOneFutexWait) + packet(0, "2000 tick count=1", 12)});
  EXPECT_THAT(file.losses(), HasSubstr("events that the file's recorder lost: 12"));
}

TEST_F(CtfTrace, AGiantPacketThatIsCutGivesWhatItHolds) {
  constexpr int kEvents = 50'000;
  constexpr std::size_t kEventBytes = 20;
  std::string lines;
  for (int i = 0; i < kEvents; ++i) lines += fmt::format("{} tick count={}\n", 1000 + i, i);
  const std::string whole = packet(0, lines);
  EXPECT_EQ(imported({whole}).number("SELECT count(*) FROM events"), kEvents);
  const Imported cut = imported({whole.substr(0, whole.size() - 1000 * kEventBytes - 3)});
  EXPECT_EQ(cut.number("SELECT count(*) FROM events"), kEvents - 1001);
  EXPECT_THAT(cut.losses(), HasSubstr("streams that are cut short"));
}

TEST_F(CtfTrace, AStrayFileIsNamedAndDamagedMetadataRefused) {
  const std::string stream = packet(0, kOneFutexWait);
  session_.write("kernel/notes.txt", "The second run, after the restart, with the larger pool.\n");
  EXPECT_THAT(imported({stream}).losses(), HasSubstr("notes.txt"));
  metadata_ += "event {";
  EXPECT_THAT([&] { imported({stream}); },
              testing::ThrowsMessage<Error>(HasSubstr("its metadata is damaged")));
}

TEST_F(CtfTrace, Version2IsRead) {
  if (!library_reads_ctf2()) GTEST_SKIP() << "CTF 2 needs libbabeltrace2 2.1";
  const std::string stream =
      packet(3, "1000 tick count=7 flags=5 last=0\n1250 tick count=8 flags=6 last=1");
  metadata_ = ctf2_metadata();
  EXPECT_EQ(imported({stream}).answer("SELECT ts, cpu, name, fields->>'count', fields->>'flags', "
                                      "fields->>'last' FROM events ORDER BY ts"),
            "0 3 tick 7 5 false | 250 3 tick 8 6 true");
}

TEST_F(CtfTrace, Version2IsNotCalledDamagedByAnOlderLibrary) {
  if (library_reads_ctf2()) GTEST_SKIP() << "this libbabeltrace2 reads CTF 2";
  const std::string stream = packet(0, "1000 tick count=7 flags=5 last=0");
  const std::string text = ctf2_metadata();
  // It may be in packets, whose header has a UUID, a checksum, two sizes, schemes and the version.
  const std::string bits = little_endian(8 * (37 + text.size()), 4);
  const std::string header =
      little_endian(0x75d11d57, 24) + bits + bits + little_endian(0, 3) + little_endian(2, 2);
  for (const std::string& metadata : {text, header + text}) {
    metadata_ = metadata;
    EXPECT_THAT([&] { imported({stream}); },
                testing::ThrowsMessage<Error>(HasSubstr("is in CTF 2")));
  }
}

}  // namespace
}  // namespace dwell::test
