#include <fmt/core.h>
#include <unistd.h>

#include "base/fd.h"
#include "record/devices.h"
#include "utilisation/traced_fixture.h"

namespace dwell::test {
namespace {

using IoViews = TracedTest;
using IoCommand = TracedTest;

// In flight: 10-30, 20-40 and 60-70 ms on vda, and 0-50 ms on vdb.
const std::string kOverlapping =
    "0 thread 1 name=writer | 30ms request vda write 1000 dur=20ms by=1 |"
    "40ms request vda read 2000 dur=20ms | 50ms request vdb write 500 dur=50ms |"
    "70ms request vda write 4000 dur=10ms queue=2ms by=1 | 100ms end";

// Ten requests of 4 ms, one every 5 ms.
std::string batch(int from_ms, const std::string& by) {
  std::string text;
  for (int i = 0; i < 10; ++i) {
    text += fmt::format("{}ms request vda write 100000 dur=4ms by={} |", from_ms + 5 * i + 4, by);
  }
  return text;
}

// A sleep of 50 ms and a computation of 30 ms lie between three batches.
std::string paused(const std::string& submitter) {
  return "0 thread 1 name=writer | 0 thread 2 cpu=1 name=bystander | 1ms enter 1 fsync | 2ms exit "
         "1 0 stack=main;save |" +
         batch(0, submitter) +
         "49ms enter 1 nanosleep | 49ms block 1 stack=main;back_off | 100ms wake 1 | 100ms run 1 |"
         "100ms exit 1 0 |" +
         batch(100, submitter) + "150ms sample 1 30ms main;compress |" + batch(180, submitter) +
         "250ms end";
}

const std::string kActivity =
    "SELECT ms(ts), thread_id, state, syscall, leaf(a.path_id), ms(ns) FROM io_gap_activity a "
    "ORDER BY ts";

TEST_F(IoViews, DepthCountsTheRequestsInFlight) {
  given_trace(kOverlapping);
  EXPECT_EQ(rows("SELECT ms(ts), ms(dur), depth FROM io_depth WHERE device = 'vda' ORDER BY ts"),
            "10 10 1 | 20 10 2 | 30 10 1 | 40 20 0 | 60 10 1");
  EXPECT_EQ(rows("SELECT device, requests, bytes, utilisation, mean_depth, max_depth "
                 "FROM io_devices ORDER BY 1"),
            "vda 3 7000 0.4 1.25 2 | vdb 1 500 0.5 1.0 1");
  EXPECT_EQ(rows("SELECT count(*), sum(bytes), ms(max(latency_ns)) FROM io_requests"), "4 7500 50");
}

TEST_F(IoViews, BackToBackRequestsLeaveNoGapAndDoNotOverlap) {
  given_trace(
      "0 thread 1 | 10ms request vda read 1 dur=5ms | 15ms request vda read 1 dur=5ms | 20ms end");
  EXPECT_EQ(rows("SELECT max_depth, (SELECT count(*) FROM io_gaps) FROM io_devices"), "1 0");
}

TEST_F(IoViews, AGapIsIrregularBesideTheUsualOne) {
  given_trace(paused("1"));
  EXPECT_EQ(rows("SELECT ms(dur), irregular, count(*) FROM io_gaps GROUP BY ALL ORDER BY 1"),
            "1 false 27 | 31 true 1 | 51 true 1");
}

TEST_F(IoViews, TheOnlyGapOfASaturatedDeviceIsIrregular) {
  std::string trace = "0 thread 1 |";
  for (const int ms : {2, 3, 4, 5, 20, 21, 22})
    trace += fmt::format("{}ms request vda read 1 dur=2ms |", ms);
  given_trace(trace + "30ms end");
  EXPECT_EQ(rows("SELECT ms(ts), ms(dur), irregular FROM io_gaps"), "5 13 true");
}

TEST_F(IoViews, TheWritersAreThoseThatSubmitOrElseThoseThatWrite) {
  for (const char* submitter : {"1", "other"}) {
    given_trace(paused(submitter));
    EXPECT_EQ(rows(kActivity),
              "49 1 sleeping nanosleep back_off 51 | 149 1 running NULL compress 31");
  }
}

const std::string kHits = R"(0 thread 1 name=driver
    1ms hit drv:done {"q":0,"id":9}
    10ms hit drv:send {"q":0,"tag":1,"len":1000} by=1
    11ms hit drv:send {"q":1,"tag":1,"len":2000} by=1
    12ms hit drv:send {"q":0,"tag":2,"len":4000} by=1
    15ms hit drv:done {"q":1,"id":1}
    20ms hit drv:done {"q":0,"id":1}
    20ms hit drv:send {"q":0,"tag":1,"len":8000} by=1
    30ms hit drv:send {"q":0,"tag":2,"len":16000} by=1
    40ms hit drv:done {"q":0,"id":2}
    100ms end)";

TEST_F(IoViews, APairIsAStartAndTheNextHitWithItsKeyIfThatIsAnEnd) {
  given_trace(kHits);
  EXPECT_EQ(rows("SELECT ms(ts), ms(end_ts), bytes FROM event_pairs('drv:send', 'drv:done', "
                 "['q', 'tag'], ['q', 'id'], bytes_field := 'len') ORDER BY 1"),
            "10 20 1000 | 11 15 2000 | 12 NULL 4000 | 20 NULL 8000 | 30 40 16000 | NULL 1 NULL");
}

TEST_F(IoCommand, ShowsLoadLatencyAndWhatTheWritersDidInTheGaps) {
  given_trace(paused("1"));
  EXPECT_EQ(output({"io"}), R"(recording.dwell

vda: busy 48.0% of 250 ms; queue depth 1.0 when busy, at most 1
  30 requests, 3.0 MB, 12.0 MB/s
  █▇▆▆▆▆█▇▆▆▆▆············█▇▆▆▆▆█▇▆▆▆▆·······▇▆▆▆▆█▇▆▆▆▆█·····  peak 24.0 MB/s
  latency  requests      p50      p90      p99      max  queued p99
  write          30  4.00 ms  4.00 ms  4.00 ms  4.00 ms        0 ns
  Idle for 82.0 ms (32.8%) in 2 irregular gaps; the usual gap is 1.00 ms.
  1 gap: 51.0 ms at 0.049 s
    100% sleeping in nanosleep  back_off ← main  [writer]
  1 gap: 31.0 ms at 0.149 s
    100% running  compress  [writer]

Dig in: dwell report --from 0.049s --to 0.1s
)");
}

TEST_F(IoCommand, TakesTheFilters) {
  given_trace(kOverlapping);
  EXPECT_THAT(output({"io", "--device", "/dev/vdb"}), Not(HasSubstr("vda")));
  EXPECT_THAT(output({"io", "--thread", "writer"}), HasSubstr("vda: busy 30.0%"));
  const std::string clipped = output({"io", "--from", "25ms", "--to", "65ms", "--device", "vda"});
  EXPECT_THAT(clipped, HasSubstr("busy 50.0% of 40.0 ms"));
  EXPECT_THAT(clipped, HasSubstr("2 requests, 3 kB"));

  given_trace(paused("1"));
  EXPECT_THAT(output({"io", "--min-wait", "40ms"}), HasSubstr("in 1 irregular gap"));
  EXPECT_THAT(output({"io", "--state", "running"}), Not(HasSubstr("back_off")));
  EXPECT_THAT(
      output({"io", "--intervals", "SELECT 1 AS thread_id, unnest([0, 95e6]) AS ts, 30e6 AS dur"}),
      HasSubstr("No irregular gaps"));
}

TEST_F(IoCommand, ADiscardMovesNoBytes) {
  given_trace(
      "0 thread 1 | 2ms request vda write 500 dur=1ms | 4ms request vda discard 9000 dur=1ms | 5ms "
      "end");
  EXPECT_EQ(rows("SELECT requests, bytes FROM io_devices"), "2 500");
  EXPECT_THAT(output({"io"}), HasSubstr("2 requests, 500 B,"));
}

TEST_F(IoCommand, GivesJsonAndCurves) {
  given_trace(paused("1"));
  const std::string json = output({"io", "--format", "json", "-o", "io.svg"});
  EXPECT_THAT(json, HasSubstr(R"("busy_ns":120000000,"utilisation":0.48)"));
  EXPECT_THAT(json, HasSubstr(R"("syscall":"nanosleep")"));
  const std::string svg = read_file(dir_ / "io.svg").value_or("");
  for (const char* label : {"completed", "throughput", "queue depth", "irregular gap"}) {
    EXPECT_THAT(svg, HasSubstr(label));
  }
}

TEST_F(IoCommand, TakesAPairOfTracepoints) {
  given_trace(kHits);
  const Words pair{"io", "--start", "drv:send", "--end", "drv:done"};
  const std::string text = output(pair + Words{"--key", "q,tag=id", "--bytes", "len"});
  EXPECT_THAT(text, HasSubstr("Unmatched: 2 starts and 1 end"));
  EXPECT_THAT(text, HasSubstr("drv:send: busy 20.0%"));
  EXPECT_THAT(text, HasSubstr("3 requests, 19 kB"));
  EXPECT_THAT(output(pair + Words{"--key", "q,tag=id"}), HasSubstr("3 requests, 30/s"));

  EXPECT_EQ(attempt(pair).status, 2);
  EXPECT_THAT(attempt(pair + Words{"--key", "tag"}).err, HasSubstr("drv:done has no field 'tag'"));
  EXPECT_THAT(attempt(pair + Words{"--key", "q", "--bytes", "size"}).err, HasSubstr("'size'"));
  EXPECT_THAT(attempt({"io", "--start", "drv:send", "--end", "drv:gone", "--key", "q"}).err,
              HasSubstr("-e drv:gone"));
}

TEST_F(IoCommand, NamesWhatCannotBeObserved) {
  const auto given_with_blind = [&](const std::string& trace) {
    RecordingBuilder builder = traced(trace);
    builder.batch().trace.devices.push_back({"dm-0 (vg-root)", "it passes its data on to vda"});
    given(builder);
  };
  given_with_blind(kOverlapping);
  EXPECT_THAT(output({"io"}), HasSubstr("Cannot be observed (--all says why): dm-0 (vg-root)\n"));
  for (const char* name : {"dm-0", "/dev/mapper/vg-root"}) {
    const Outcome outcome = attempt({"io", "--device", name});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot be observed: it passes its data on to vda"));
  }
  EXPECT_THAT(attempt({"io", "--device", "sdz"}).err, HasSubstr("one of vda, vdb"));

  given_with_blind("0 thread 1 | 10ms end");
  EXPECT_THAT(output({"io"}), ContainsRegex("No block request.*passes its data on to vda"));
}

struct DeviceList final : trace::Sink {
  void on(const trace::Event& /*event*/) override {}
  void on(const trace::CallStack& /*event*/) override {}
  void on(const trace::Hit& /*event*/) override {}
  void on(const trace::Device& device) override {
    lines.push_back(fmt::format("{}: {}", device.name, device.blind_because));
  }
  Words lines;
};

TEST(BlindDevices, AStackedDeviceNamesTheDisksAtTheBottom) {
  const ScratchDir block;
  for (const char* file :
       {"sda/mq/0", "sda/sda1/partition", "sdb/mq/0", "md0/slaves/.keep", "dm-0/slaves/.keep"}) {
    block.write(file, "");
  }
  block.write("sda/dev", "8:0\n");
  block.write("md0/dev", "9:0\n");
  block.write("zram0/dev", "252:0\n");
  block.write("dm-0/dev", "253:0\n");
  block.write("dm-0/dm/name", "vg-root\n");
  ASSERT_EQ(symlink("../../sda/sda1", (block / "md0/slaves/sda1").c_str()), 0);
  ASSERT_EQ(symlink("../../sdb", (block / "md0/slaves/sdb").c_str()), 0);
  ASSERT_EQ(symlink("../../md0", (block / "dm-0/slaves/md0").c_str()), 0);
  DeviceList list;
  report_queueless_disks(block.path(), list);
  const std::string stacked = ": it has no requests of its own, and passes its data on to sda, sdb";
  EXPECT_EQ(list.lines, (Words{"dm-0 (vg-root)" + stacked, "md0" + stacked,
                               "zram0: its driver takes data without block requests"}));
}

TEST(BlindDevices, NetworkAndFuseMountsGoByTheirMountPoints) {
  DeviceList list;
  report_diskless_mounts(
      "32 2 254:0 / / rw - ext4 /dev/vda rw\n"
      "33 32 0:40 / /mnt/my\\040files rw shared:7 master:1 - nfs4 files:/home rw\n"
      "34 32 0:41 / /sys/fs/fuse/connections rw - fusectl fusectl rw\n"
      "cut short -\n"
      "35 32 0:42 / /mnt/far rw - fuse.sshfs far: rw",
      list);
  EXPECT_EQ(list.lines,
            (Words{"/mnt/my files: it is a file system of type nfs4, served by a server",
                   "/mnt/far: it is a file system of type fuse.sshfs, served by another process"}));
}

}  // namespace
}  // namespace dwell::test
