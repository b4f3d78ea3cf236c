// record --last on real programs, with every backend.
#include "record/fixture/live.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Way {
  std::string name;
  std::string backend;
  Words options;
};

std::ostream& operator<<(std::ostream& stream, const Way& way) { return stream << way.name; }

std::string meta(const Profile& profile, const std::string& key) {
  return profile.recording().meta(key).value_or("");
}

class FlightRecording : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  std::string file(int number) const {
    return number == 1 ? live.file()
                       : live.dir() / ("recording." + std::to_string(number) + ".dwell");
  }

  Profile saved(Process& recorder, int number) const {
    await_output(recorder, "wrote " + file(number));
    Profile profile(file(number), {});
    EXPECT_TRUE(profile.totals_tile_lives());
    EXPECT_EQ(profile.integer("SELECT count(*) FROM samples JOIN threads USING (thread_id) "
                              "WHERE ts < 0 OR ts + dur > " +
                              meta(profile, "duration_ns")),
              0);
    if (!GetParam().options.empty()) {
      EXPECT_EQ(profile.integer("SELECT sum(dur) FROM spans"),
                profile.integer("SELECT sum(ns) FROM thread_time"));
    }
    return profile;
  }

  const Live live{GetParam().backend, GetParam().backend == "bpf" ? User::self : User::nobody};
};

TEST_P(FlightRecording, SavesOnEachSignalAndSlidesOn) {
  const auto target = live.start_ready(live.workload({"hang"}));
  const auto recorder = live.attach(*target, GetParam().options + Words{"--last", "100ms"});
  EXPECT_NE(access(live.file().c_str(), F_OK), 0);

  // Until a window lies wholly within the wait.
  int saves = 0;
  ASSERT_TRUE(eventually([&] {
    recorder->signal(SIGUSR1);
    const Profile profile = saved(*recorder, ++saves);
    EXPECT_EQ(meta(profile, "saved_on"), "SIGUSR1");
    return profile.integer("SELECT sum(weight) FROM waits WHERE NOT ended AND " +
                           under({"hang"})) == 100 * kMillisecond &&
           profile.integer("SELECT sum(ns) FROM thread_time WHERE state = 'sleeping'") ==
               100 * kMillisecond;
  }));

  recorder->signal(SIGINT);
  EXPECT_EQ(recorder->wait().status, 0);
  const Profile last = saved(*recorder, saves + 1);
  EXPECT_EQ(meta(last, "saved_on"), "SIGINT");
  EXPECT_THAT(last.column("SELECT ts FROM waits WHERE NOT ended AND " + under({"hang"})),
              ElementsAre("0"));
  EXPECT_EQ(meta(saved(*recorder, 1), "saved_on"), "SIGUSR1");
}

TEST_P(FlightRecording, ADeadlockTriggersOnceAndWaitsForWorkNever) {
  const auto target = live.start_ready(live.workload({"pool_then_deadlock"}));
  const auto recorder =
      live.attach(*target, GetParam().options + Words{"--last", "1m", "--trigger", "1s"});
  int saves = 0;
  const auto waits_outlast_trigger = [&](const std::string& condition) {
    recorder->signal(SIGUSR1);
    const Profile profile = saved(*recorder, ++saves);
    EXPECT_EQ(meta(profile, "saved_on"), "SIGUSR1") << recorder->err();
    return profile.integer("SELECT count(*) FROM waits WHERE dur > 1.5e9 AND " + condition) >= 2;
  };
  ASSERT_TRUE(eventually([&] { return waits_outlast_trigger("syscall = 'futex'"); }));

  target->signal(SIGUSR1);
  const Profile stall = saved(*recorder, ++saves);
  EXPECT_EQ(meta(stall, "saved_on"), "trigger");
  EXPECT_THAT(recorder->err(), HasSubstr("sleeping in futex under take_other_lock"));
  EXPECT_THAT(
      stall.column("SELECT name FROM waits JOIN threads USING (thread_id) WHERE NOT ended AND " +
                   under({"take_other_lock"}) + " ORDER BY name"),
      ElementsAre("left", "right"));

  ASSERT_TRUE(eventually([&] { return waits_outlast_trigger(under({"take_other_lock"})); }));
  recorder->signal(SIGINT);
  EXPECT_EQ(recorder->wait().status, 0);
  EXPECT_EQ(meta(saved(*recorder, saves + 1), "saved_on"), "SIGINT");
}

TEST_P(FlightRecording, SavesWhenTheCommandEnds) {
  const Profile profile =
      live.record(live.workload({"sleep", "100"}), GetParam().options + Words{"--last", "1h"});
  EXPECT_EQ(meta(profile, "saved_on"), "exit");
  EXPECT_GT(profile.time_where("true"), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

INSTANTIATE_TEST_SUITE_P(Backends, FlightRecording,
                         testing::Values(Way{"bpf", "bpf", {}}, Way{"trace", "bpf", {"--trace"}},
                                         Way{"perf", "perf", {}}, Way{"proc", "proc", {}}),
                         [](const testing::TestParamInfo<Way>& way) { return way.param.name; });

TEST(FlightOptions, AreCheckedBeforeTheCommandRuns) {
  const ScratchDir dir;
  const auto refuses = [&](const Words& options, int status, const std::string& cause) {
    const Outcome outcome = run_dwell(Words{"record"} + options + Words{"--", "echo", "ran"},
                                      {.directory = dir.path()});
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  };
  refuses({"--trigger", "200ms"}, 2, "--trigger needs --last");
  refuses({"--last", "0s"}, 2, "no length");
  refuses({"--last", "1s", "--trigger", "0s"}, 2, "every wait");
  refuses({"--last", "1s", "--trigger", "1ms", "--min-wait", "2ms"}, 2, "--min-wait drops");
  refuses({"--last", "1s", "-o", "missing/w.dwell"}, 1, "folder does not exist");
}

}  // namespace
}  // namespace dwell::test
