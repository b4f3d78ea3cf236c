// What is left when the recorder is killed.
#include "record/each_backend.h"

namespace dwell::test {
namespace {

using Killed = EachBackend;
using KilledTiming = EachBackend;

TEST_P(Killed, TheFileOpensWithNamesAndTheCommandRunsOn) {
  // The shell outlives its parent, so it tells of the workload's end itself.
  const Words shell{"sh", "-c", R"("$@" & echo workload $!; wait $!; echo status $?)", "sh"};
  const auto recorder =
      live.start_ready(live.recorder(Words{"--"} + shell + live.workload({"tick"})));
  await_output(*recorder, "workload ");
  ASSERT_TRUE(eventually([&] {
    return has_committed(live, live.file(),
                         "waits JOIN thread_time USING (thread_id) WHERE " + under({"tick"}));
  }));
  recorder->signal(SIGKILL);
  const Profile profile(live.file(), recorder->wait());

  EXPECT_GT(profile.time_where(under({"main", "tick"})), 0) << profile.heaviest();
  EXPECT_TRUE(profile.totals_tile_lives());
  EXPECT_EQ(profile.recording().meta("finished"), "false");
  EXPECT_EQ(run_dwell({"report", live.file()}).status, 0);

  ASSERT_EQ(kill(static_cast<pid_t>(figure(recorder->out(), "workload")), SIGUSR1), 0);
  ASSERT_TRUE(eventually([&] { return recorder->out().find("status ") != std::string::npos; }));
  EXPECT_EQ(figure(recorder->out(), "status"), 0);
}

// The worst moment is just before a commit.
TEST_P(KilledTiming, AtMostTwoSecondsAreMissing) {
  const auto target = live.start_ready(live.workload({"tick"}));
  const auto recorder = live.attach(*target);
  const Nanos killed = monotonic_now() + 2950 * kMillisecond;
  eventually([&] { return monotonic_now() >= killed; });
  recorder->signal(SIGKILL);
  const Profile profile(live.file(), recorder->wait());
  const Nanos due =
      killed - std::stoll(profile.recording().meta("start_monotonic_ns").value()) - 2 * kSecond;

  EXPECT_GE(profile.time_under("tick"), due);
  EXPECT_GE(profile.integer("SELECT sum(ns) FROM thread_time WHERE state <> 'unknown'"), due);
}

DWELL_ON_EACH_BACKEND(Killed);
DWELL_ON_EACH_BACKEND(KilledTiming);

}  // namespace
}  // namespace dwell::test
