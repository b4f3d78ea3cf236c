// Recorded time against the workloads' own clocks, on every backend.
#include <ostream>

#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

struct Way {
  const char* name;
  const char* backend;
  User user;
  FramePointers frames;
  Tolerance tolerance;
};

void PrintTo(const Way& way, std::ostream* stream) { *stream << way.name; }

constexpr Tolerance kPerfTolerance{0.05, 5 * kMillisecond};
constexpr Tolerance kProcTolerance{0.10, 10 * kMillisecond};
constexpr auto kOmitted = FramePointers::omitted;
constexpr auto kKept = FramePointers::kept;

constexpr Way kWays[] = {
    {"bpf", "bpf", User::self, kOmitted, kBpfTolerance},
    {"perf", "perf", User::nobody, kOmitted, kPerfTolerance},
    {"perf_with_frame_pointers", "perf", User::nobody, kKept, kPerfTolerance},
    {"proc", "proc", User::nobody, kOmitted, kProcTolerance},
    {"proc_with_frame_pointers", "proc", User::nobody, kKept, kProcTolerance},
};

using EverydayTiming = testing::TestWithParam<Way>;

TEST_P(EverydayTiming, EachFunctionHasItsOwnTime) {
  const Way& way = GetParam();
  const Live live(way.backend, way.user);
  DWELL_SKIP_IF(live.obstacle());
  const Profile profile = live.record(live.workload({"everyday"}, way.frames));

  for (const char* function :
       {"cpu_work", "long_sleeps", "five_calls", "slow_call", "short_sleeps", "contended_mutex",
        "read_pipe", "deep_recursion", "take_signal", "sleeping_handler"}) {
    EXPECT_TRUE(profile.agrees(function, way.tolerance));
  }
  for (const char* in_thread : {"hold_mutex", "feed_pipe"}) {
    EXPECT_TRUE(within(way.tolerance, profile.time_under(in_thread), profile.own(in_thread)))
        << in_thread;
  }
  const std::string all_frames =
      "stack_id IN (SELECT stack_id FROM stacks "
      "             WHERE complete AND len(list_filter(frames, f -> f = 'recurse')) = 180)";
  EXPECT_TRUE(within(way.tolerance, profile.time_where(all_frames), profile.own("deep_recursion")));
  EXPECT_TRUE(profile.totals_tile_lives());
}

INSTANTIATE_TEST_SUITE_P(Backends, EverydayTiming, testing::ValuesIn(kWays),
                         testing::PrintToStringParamName());

using WeightTiming = BpfSuite;

TEST_F(WeightTiming, CountsAndTheMedianStandForAllWaits) {
  const Profile profile = live.record(live.workload({"mixed_waits"}));
  const std::string sleeps = " FROM waits WHERE state = 'sleeping'";

  EXPECT_LT(profile.integer("SELECT count(*)" + sleeps), 500) << "short waits are sampled";
  EXPECT_NEAR(profile.real("SELECT sum(count)" + sleeps), 1005, 150);
  const Nanos median = profile.integer(
      "SELECT min(dur) FROM (SELECT dur, sum(count) OVER (ORDER BY dur) / sum(count) OVER () AS "
      "part" +
      sleeps + ") WHERE part >= 0.5");
  EXPECT_GE(median, 50 * kMicrosecond);
  EXPECT_LE(median, 2 * profile.own("short_sleeps") / 1000);
  EXPECT_THAT(of_waits(profile, "weight = dur AND count = 1", "slow_call"), ElementsAre("true"));
}

TEST_F(WeightTiming, MinWaitKeepsExactlyTheFiveLongWaits) {
  const Profile profile = live.record(live.workload({"mixed_waits"}), {"--min-wait", "5ms"});

  EXPECT_EQ(profile.integer("SELECT count(*) FROM waits WHERE " + under({"slow_call"})), 5);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM waits WHERE state <> 'runnable'"), 5);
  EXPECT_TRUE(profile.agrees("five_calls", kBpfTolerance));
  // What was dropped is still accounted for.
  EXPECT_TRUE(within(kBpfTolerance, profile.time_where("state <> 'running'"),
                     profile.integer("SELECT sum(ns) FROM thread_time WHERE state <> 'running'")));
}

TEST_F(WeightTiming, WeightsFollowAWidenedPeriod) {
  const Profile profile =
      live.record(live.workload({"stalls_in_chatter"}), {"--stack-budget", "1000"});

  EXPECT_GT(std::stoll(profile.recording().meta("widest_period_ns").value()), 5 * kMillisecond);
  // Some 2,000 stacks stand for the time, so chance alone is worth 2%.
  EXPECT_TRUE(within({0.08, 0}, profile.time_under("chatter"), profile.own("chatter")));
}

TEST_F(WeightTiming, KeepOverKeepsRareStallsHoweverWideThePeriod) {
  const Profile profile = live.record(live.workload({"stalls_in_chatter"}),
                                      {"--stack-budget", "20", "--keep-over", "90ms"});

  EXPECT_GT(std::stoll(profile.recording().meta("widest_period_ns").value()), 200 * kMillisecond);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM waits WHERE state = 'sleeping' AND weight = dur "
                            "AND " +
                            under({"rare_stall"})),
            5);
  EXPECT_GT(profile.time_under("chatter"), 0) << "shorter waits are still sampled";
}

TEST_F(WeightTiming, TheFrequencySetsHowOftenTheCpuIsSampled) {
  const Profile profile = live.record(live.workload({"spin", "600"}), {"-F", "199"});
  const Nanos samples = profile.integer("SELECT count(*) FROM samples WHERE state = 'running'");

  EXPECT_TRUE(within({0.1, 0}, samples * kSecond / 199, profile.total("workload", "running")));
  EXPECT_TRUE(profile.agrees("cpu_work", kBpfTolerance));
}

using Weights = BpfSuite;

TEST_F(Weights, MinWaitDropsShorterWaitsAndShowsTheirTotal) {
  const Profile profile = live.record(live.workload({"mixed_waits"}), {"--min-wait", "5ms"});

  EXPECT_GE(profile.integer("SELECT min(dur) FROM waits"), 5 * kMillisecond);
  EXPECT_GT(profile.time_under("slow_call"), 0);
  EXPECT_GT(profile.time_under("[short waits]"), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(Weights, StacksStayWithinTheBudget) {
  const Profile profile =
      live.record(live.workload({"stalls_in_chatter"}), {"--stack-budget", "200"});
  const double seconds = profile.real("SELECT (max(end_ts) - min(start_ts)) / 1e9 FROM threads");
  const double stacks = profile.real(
      "SELECT (SELECT count(*) FROM waits) + count(*) FROM samples "
      "WHERE state = 'running'");

  // A second's worth may be spent before the period has had time to widen.
  EXPECT_LE(stacks, 200 * (seconds + 1));
  EXPECT_GT(stacks, 50);
  EXPECT_GT(std::stoll(profile.recording().meta("widest_period_ns").value()), kSecond / 997);
  EXPECT_TRUE(profile.totals_tile_lives());
}

}  // namespace
}  // namespace dwell::test
