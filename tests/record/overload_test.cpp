// Storms of events, and a recorder that is kept from its work.
#include <tuple>

#include "record/each_backend.h"

namespace dwell::test {
namespace {

// A backend, and a kind of storm.
class Storm : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  std::unique_ptr<Process> start_storm(const char* milliseconds) const {
    return live.start_ready(live.workload({"when_told", "storm", kind, milliseconds}));
  }

  Profile finish(Process& recorder, Process& target) const {
    recorder.signal(SIGINT);
    recorder.wait();
    target.signal(SIGUSR1);
    return live.finish(recorder, &target);
  }

  void expect_all_accounted_for(const Profile& profile) const {
    EXPECT_TRUE(profile.totals_tile_lives());
    EXPECT_GT(profile.time_under("calm_after_storm"), 0) << profile.heaviest();
    // The weights of bpf are sampled, and add up only on average.
    if (backend != "bpf") {
      EXPECT_EQ(profile.time_where("true"), profile.integer("SELECT sum(ns) FROM thread_time"));
    }
    // That proc misses short lives is said when it starts.
    const std::int64_t threads = profile.integer("SELECT count(*) FROM threads");
    EXPECT_LE(threads, profile.own("started") + 1);
    if (backend != "proc" && threads <= profile.own("started")) {
      EXPECT_THAT(profile.column("SELECT cause FROM losses"), Contains(HasSubstr("records")));
    }
    for (const std::string& cause : profile.column("SELECT cause FROM losses")) {
      EXPECT_THAT(profile.outcome().err, HasSubstr(cause));
    }
  }

  const std::string backend = std::get<0>(GetParam());
  const std::string kind = std::get<1>(GetParam());
  const Live live = live_on(backend);
};

TEST_P(Storm, WidensThePeriodAndTimeStillAddsUp) {
  const auto target = start_storm("700");
  const auto recorder = live.attach(*target, {"--stack-budget", "50", "--keep-over", "100ms"});
  target->signal(SIGUSR1);
  await_output(*target, "calm\n");
  const Nanos sure_to_be_kept = monotonic_now() + 150 * kMillisecond;
  eventually([&] { return monotonic_now() > sure_to_be_kept; });
  const Profile profile = finish(*recorder, *target);

  expect_all_accounted_for(profile);
  EXPECT_GT(std::stoll(profile.recording().meta("widest_period_ns").value_or("0")),
            3 * kMillisecond);
}

TEST_P(Storm, ThatAPausedRecorderMissesIsReportedAndTimeStillAddsUp) {
  const auto target = start_storm("1200");
  const auto recorder = live.attach(*target, {"--keep-over", "100ms"});
  ASSERT_TRUE(suspend(*recorder));
  target->signal(SIGUSR1);
  await_output(*target, "calm\n");
  recorder->signal(SIGCONT);
  const Nanos sure_to_be_kept = monotonic_now() + 150 * kMillisecond;
  eventually([&] { return monotonic_now() > sure_to_be_kept; });
  const Profile profile = finish(*recorder, *target);

  expect_all_accounted_for(profile);
  // Only bpf can take the stacks of waits without dwell's help.
  if (backend != "bpf") {
    EXPECT_GT(profile.integer("SELECT sum(count) FROM losses"), 0) << profile.heaviest();
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, Storm,
                         testing::Combine(testing::Values("bpf", "perf", "proc"),
                                          testing::Values("switches", "forks", "threads")),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param);
                         });

using Paused = EachBackend;

TEST_P(Paused, TheFirstStackAfterwardsDoesNotGetTheTimeThatWasMissed) {
  const auto target = live.start_ready(live.workload({"when_told", "change_of_work", "1500"}));
  // SIGSTOP in the middle of a stop would hold the target too, but a sleeping one is not stopped.
  ASSERT_TRUE(reaches_state(*target, 'S'));
  const auto recorder = live.attach(*target, {"--stop"});
  ASSERT_TRUE(suspend(*recorder));
  target->signal(SIGUSR1);
  await_output(*target, "calm\n");
  recorder->signal(SIGCONT);
  ASSERT_TRUE(eventually(
      [&] { return has_committed(live, live.file(), "samples WHERE " + under({"run_watched"})); }));
  target->signal(SIGUSR1);
  const Profile profile = live.finish(*recorder, target.get());

  const Nanos misplaced = profile.own("run_unwatched") / 2;
  EXPECT_LT(profile.time_under("run_watched"), profile.own("run_watched") + misplaced)
      << profile.heaviest();
  EXPECT_TRUE(profile.totals_tile_lives());
}

DWELL_ON_EACH_BACKEND(Paused);

}  // namespace
}  // namespace dwell::test
