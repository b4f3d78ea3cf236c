// What the installed perf prints for one recording, with many choices of fields.
#include <gtest/gtest.h>

#include <algorithm>

#include "read/imported.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

constexpr std::int64_t kPeriod = 1'000'000;

class RealPerfScript : public testing::Test {
 protected:
  void SetUp() override {
    if (!on_path("perf")) GTEST_SKIP() << "perf is not installed";
    const Outcome recorded =
        run({"perf", "record", "--no-buildid-cache", "-o", data_, "-g", "-e", "cpu-clock:u", "-c",
             std::to_string(kPeriod), "--period", "--sample-cpu", "--switch-events",
             build_path("tests/workloads/workload_fp"), "in_turn", "plt", "five_polls"});
    if (recorded.status != 0) GTEST_SKIP() << "perf cannot record here: " << recorded.err;
  }

  std::string script(const Words& options) const {
    const Outcome printed = run(Words{"perf", "script", "-i", data_} + options);
    EXPECT_EQ(printed.status, 0) << printed.err;
    return printed.out;
  }

  ScratchDir scratch_;
  std::string data_ = scratch_ / "perf.data";
};

constexpr const char* kRows = "FROM samples JOIN stacks USING (stack_id) WHERE event <> 'wall' ";

TEST_F(RealPerfScript, EveryChoiceOfFieldsGivesTheSameStacks) {
  const std::int64_t samples = std::ranges::count(script({"-F", "tid"}), '\n');
  const std::string stacks =
      std::string("SELECT list_filter(frames, f -> f[1] <> '[')::VARCHAR, count(*) ") + kRows +
      "GROUP BY ALL ORDER BY ALL";
  const Imported plain = Imported::of_bytes(script({"--no-inline"}));
  EXPECT_EQ(plain.number(std::string("SELECT sum(weight) ") + kRows), samples * kPeriod);
  EXPECT_GT(plain.number(std::string("SELECT count(*) ") + kRows +
                         "AND frames::VARCHAR LIKE '%main%call_through_plt%'"),
            0);
  for (const Words& options : std::vector<Words>{{"--header", "--ns", "-F", "+pid,+misc"},
                                                 {"--show-task-events", "--show-mmap-events",
                                                  "--show-switch-events", "--show-lost-events"},
                                                 {"-F", "comm,pid,tid,cpu,time,event,ip,sym,dso"},
                                                 {"-F", "comm,tid,period,event,ip,sym,symoff"},
                                                 {"-F", "tid,time,ip,sym,dso"},
                                                 {"-F", "comm,period,ip,sym"},
                                                 {"-F", "ip,sym"}}) {
    const Imported file = Imported::of_bytes(script(Words{"--no-inline"} + options));
    EXPECT_EQ(file.answer(stacks) + file.losses(), plain.answer(stacks)) << options.back();
  }
}

TEST_F(RealPerfScript, EveryChoiceOfFieldsGivesTheSameLeavesWithoutCallChains) {
  const std::string leaves = std::string("SELECT frames[-1], count(*) ") + kRows +
                             "AND frames[-1][1] <> '[' GROUP BY ALL ORDER BY ALL";
  const std::string expected = Imported::of_bytes(script({"--no-inline"})).answer(leaves);
  ASSERT_NE(expected, "");
  for (const char* fields : {"+pid", "+srcline", "comm,tid,ip,sym,dso", "event,ip,sym", "ip,sym"}) {
    const Imported file = Imported::of_bytes(script({"-G", "-F", fields}));
    EXPECT_EQ(file.answer(leaves) + file.losses(), expected) << fields;
  }
}

TEST_F(RealPerfScript, SwitchRecordsGiveRunningTime) {
  const Imported file = Imported::of_bytes(script({"--no-inline", "--show-switch-events"}));
  EXPECT_GT(file.number("SELECT sum(ns) FROM thread_time WHERE state = 'running'"), 0);
}

}  // namespace
}  // namespace dwell::test
