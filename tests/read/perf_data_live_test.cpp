// What the installed perf records of the workloads.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "read/imported.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSamples = "FROM samples JOIN stacks USING (stack_id) WHERE event <> 'wall' ";

std::int64_t count_in(const Imported& file, const std::string& function) {
  return file.number(std::string("SELECT count(*) ") + kSamples +
                     "AND list_has_all(frames, ['main', '" + function + "'])");
}

class RealPerfData : public testing::Test {
 protected:
  void SetUp() override {
    if (!on_path("perf")) GTEST_SKIP() << "perf is not installed";
    const Outcome probe =
        perf({"record", "-o", scratch_ / "probe", "-N", "-e", "cpu-clock:u", "true"});
    if (probe.status != 0) GTEST_SKIP() << "perf cannot record here: " << probe.err;
  }

  // Its build-id cache is in the scratch folder.
  Outcome perf(const Words& arguments, const Words& before = {}) const {
    return run(before + Words{"perf"} + arguments, {.environment = {"HOME=" + scratch_.path()}});
  }

  void record(const Words& options,
              const std::string& program = build_path("tests/workloads/workload")) const {
    const Outcome outcome =
        perf(Words{"record", "-o", data_, "-e", "cpu-clock:u", "-c", "1000000"} + options +
             Words{"--", program, "spin", "100"});
    ASSERT_EQ(outcome.status, 0) << outcome;
  }

  // Every sample that perf counts is there with its period, and most reach main.
  void expect_as_perf_counts(const Imported& file) const {
    const std::int64_t samples =
        std::ranges::count(perf({"script", "-i", data_, "-F", "tid"}).out, '\n');
    EXPECT_EQ(file.answer(std::string("SELECT count(*), sum(weight) // 1000000 ") + kSamples),
              std::to_string(samples) + " " + std::to_string(samples));
    EXPECT_GT(count_in(file, "cpu_work"), samples / 2);
  }

  ScratchDir scratch_;
  std::string data_ = scratch_ / "perf.data";
};

TEST_F(RealPerfData, DwarfChainsReachMainInEveryForm) {
  for (const Words& form : {Words{}, Words{"-z"}, Words{"--threads"}}) {
    SCOPED_TRACE(testing::PrintToString(form));
    fs::remove_all(data_);
    record(Words{"-N", "--call-graph", "dwarf"} + form);
    expect_as_perf_counts(Imported::of_file(data_));
  }
}

TEST_F(RealPerfData, FramePointerChainsComeThroughAPipe) {
  const Outcome piped = perf({"record", "-o", "-", "-g", "-e", "cpu-clock:u", "-c", "1000000", "--",
                              build_path("tests/workloads/workload_fp"), "small_calls", "3000"});
  ASSERT_EQ(piped.status, 0) << piped.err;
  EXPECT_GT(count_in(Imported::of_bytes(piped.out), "hash_tree"), 0);
}

TEST_F(RealPerfData, ABinaryIsFoundByItsBuildIdAndNeverByItsPathAlone) {
  const std::string program = scratch_ / "program";
  const std::string root = scratch_ / "root";
  fs::copy_file(build_path("tests/workloads/workload"), program);
  record({"--call-graph", "dwarf"}, program);
  fs::create_directories(root + scratch_.path());
  fs::copy_file(program, root + program);
  fs::remove(program);
  fs::copy_file(build_path("tests/workloads/workload_fp"), program);

  const std::string nowhere = scratch_ / "none";
  EXPECT_EQ(count_in(Imported::of_file(data_, {.build_id_cache = nowhere}), "cpu_work"), 0);
  expect_as_perf_counts(Imported::of_file(data_, {.build_id_cache = scratch_ / ".debug"}));
  expect_as_perf_counts(Imported::of_file(data_, {.sysroots = {root}, .build_id_cache = nowhere}));
}

TEST_F(RealPerfData, ATraceReadsAlikeAsPerfDataAsTextAndAsCtf) {
  // perf mounts tracefs if it has to, which a namespace keeps from the rest of the machine.
  const Outcome recorded = perf(
      {"record", "-o", data_, "-N", "-m", "1024", "-e",
       "sched:sched_switch,sched:sched_waking,raw_syscalls:*", "--",
       build_path("tests/workloads/workload"), "in_turn", "five_polls", "held_ledger", "wake_tree"},
      {"unshare", "--mount"});
  if (recorded.status != 0) GTEST_SKIP() << "perf cannot record tracepoints: " << recorded.err;
  const Outcome converted =
      perf({"data", "convert", "--all", "-i", data_, "--to-ctf", scratch_ / "ctf"});
  if (converted.status != 0) GTEST_SKIP() << "this perf writes no CTF: " << converted.err;

  const Imported data = Imported::of_file(data_);
  const Imported text = Imported::of_bytes(
      perf({"script", "-i", data_, "--ns", "-F", "+pid", "--show-task-events"}).out);
  const Imported ctf = Imported::of_file(scratch_ / "ctf");
  EXPECT_EQ(text.format() + ", " + ctf.format(), "perf script, CTF");
  EXPECT_GE(data.number("SELECT count(*) FROM syscalls WHERE name = 'poll'"), 5);
  EXPECT_GT(data.number("SELECT count(*) FROM futex_wakes"), 5);
  EXPECT_GT(data.number("SELECT count(*) FROM spans WHERE state = 'sleeping'"), 5);
  for (const std::string rows :
       {"ts, dur, tid, name, args, ret, clipped FROM syscalls",
        "ts, waker_tid, woken_tid, address, target_cpu, run_ts FROM futex_wakes",
        "ts, dur, tid, state, syscall, runqueue_ns, waker_kind, waker_tid FROM waits",
        "ts, dur, tid, cpu, state FROM spans", "tid, state, ns FROM thread_time"}) {
    const std::string query = "SELECT " + rows + " ORDER BY ALL";
    EXPECT_EQ(text.answer(query), data.answer(query)) << rows;
    EXPECT_EQ(ctf.answer(query), data.answer(query)) << rows;
  }
}

}  // namespace
}  // namespace dwell::test
