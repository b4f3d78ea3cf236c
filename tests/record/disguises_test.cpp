// When an id, a name, an address or a stack changes its meaning, stacks are right or marked.
#include <filesystem>

#include "record/each_backend.h"

namespace dwell::test {
namespace {

using testing::MatchesRegex;

// The frames outside a function, in each stack that has it, as "root;...;caller".
Words callers_of(const Profile& profile, const std::string& function) {
  return profile.column("SELECT DISTINCT array_to_string(frames[:list_position(frames, '" +
                        function + "') - 1], ';') FROM stacks WHERE " + under({function}));
}

// There is a stack with the function. In each, its callers match the pattern, or are missing and
// marked as such.
void expect_callers(const Profile& profile, const std::string& function,
                    const std::string& pattern) {
  const Words callers = callers_of(profile, function);
  EXPECT_THAT(callers, Contains(MatchesRegex(pattern))) << function << profile.heaviest();
  EXPECT_THAT(callers, Each(AnyOf(MatchesRegex(pattern), "[truncated]"))) << function;
}

const std::string kMain = "_start;[^;]+;([^;]+;)?main(;workload::run_[a-z_]+)?";

Words plugins_for(const Live& live) {
  Words copies;
  for (const std::string name : {"libfirst_plugin.so", "libsecond_plugin.so"}) {
    copies.push_back(live.dir() / name);
    std::filesystem::copy_file(build_path("tests/workloads/" + name), copies.back());
  }
  return copies;
}

TEST(LibraryTiming, OneThatIsDeletedAndUnloadedAtOnceIsNamedAfterAQuietWhile) {
  const Live live = live_on("bpf");
  DWELL_SKIP_IF(live.obstacle());
  const Profile profile = live.record(live.workload(Words{"passing_plugins"} + plugins_for(live)));

  EXPECT_GT(profile.time_under("in_first_plugin"), 0) << profile.heaviest();
  EXPECT_GT(profile.time_under("in_second_plugin"), 0) << profile.heaviest();
}

using Disguises = EachBackend;

TEST_P(Disguises, AReusedPidIsAnotherThreadWithItsOwnProgram) {
  const Live root(GetParam());
  const Words isolated{"unshare", "--pid", "--fork", "--kill-child", "--mount-proc"};
  const Words command = root.workload({"one_pid_twice", "5000"});
  const Outcome trial = root.run(isolated + command);
  if (trial.status != 0) GTEST_SKIP() << "cannot choose a pid: " << trial.err;
  const Profile profile = root.finish(*root.start(isolated + root.recorder(Words{"--"} + command)));

  EXPECT_EQ(profile.integer("SELECT count(*) FROM threads WHERE pid = 5000"), 2);
  const auto threads_in = [&](const char* function) {
    return profile.column("SELECT DISTINCT thread_id FROM samples WHERE " + under({function}));
  };
  EXPECT_THAT(threads_in("first_act"), ElementsAre("2"));
  EXPECT_THAT(threads_in("second_act"), ElementsAre("3"));
  for (const char* function : {"first_act", "second_act"}) {
    expect_callers(profile, function, kMain);
  }
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Disguises, AnExecFromASecondThreadGoesOnUnderTheFirstOnesId) {
  const Profile profile = live.record(live.workload({"second_act_by_exec"}));

  expect_callers(profile, "first_act", ".*Thread::Thread.*");
  expect_callers(profile, "second_act", kMain);
  const auto is_main = [&](const char* function) {
    return profile.column(
        "SELECT DISTINCT pid = threads.tid FROM samples JOIN threads USING (thread_id) WHERE " +
        under({function}));
  };
  EXPECT_THAT(is_main("first_act"), ElementsAre("false"));
  EXPECT_THAT(is_main("second_act"), ElementsAre("true"));
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Disguises, ARenamedThreadIsOneThreadWithItsLastName) {
  const Profile profile = live.record(live.workload({"renamed"}));

  EXPECT_THAT(profile.column("SELECT name FROM threads ORDER BY thread_id"),
              ElementsAre("workload", "moth) R (1"));
  for (const char* function : {"first_act", "second_act"}) {
    EXPECT_THAT(profile.column("SELECT DISTINCT thread_id FROM samples WHERE " + under({function})),
                ElementsAre("2"));
  }
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Disguises, ALibraryInThePlaceOfAnotherHasItsOwnNames) {
  const Profile profile = live.record(live.workload(Words{"swap_plugins"} + plugins_for(live)));
  ASSERT_EQ(profile.own("first_address"), profile.own("second_address"));

  expect_callers(profile, "first_act", kMain + ".*;enter_plugin;in_first_plugin");
  expect_callers(profile, "second_act", kMain + ".*;enter_plugin;in_second_plugin");
}

TEST_P(Disguises, ALibraryWhoseLoadingWasMissedDoesNotTakeTheNamesOfTheLast) {
  // The records of so many mappings are more than any backend's ring holds.
  const auto target = live.start_ready(
      live.workload(Words{"when_told", "swap_plugins"} + plugins_for(live) + Words{"60000"}));
  const auto recorder = live.attach(*target);
  ASSERT_TRUE(suspend(*recorder));
  target->signal(SIGUSR1);
  ASSERT_EQ(target->wait().status, 0);
  recorder->signal(SIGCONT);
  const Profile profile = live.finish(*recorder, target.get());
  ASSERT_EQ(profile.own("first_address"), profile.own("second_address"));

  EXPECT_EQ(profile.time_where(under({"in_first_plugin", "second_act"})), 0) << profile.heaviest();
  EXPECT_EQ(profile.time_where(under({"in_second_plugin", "first_act"})), 0) << profile.heaviest();
  if (GetParam() != "proc") {
    EXPECT_THAT(profile.column("SELECT cause FROM losses"), Contains(HasSubstr("records")));
  }
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Disguises, ACoroutineHasItsOwnFramesAndNoOthers) {
  const Profile profile = live.record(live.workload({"fibers"}));

  // Below the first function is the C library's, which would end the coroutine.
  expect_callers(profile, "first_act", "([^;]+;)?first_fiber");
  expect_callers(profile, "second_act", "([^;]+;)?second_fiber");
}

TEST_P(Disguises, AHandlerOnItsOwnStackIsWholeOrMarked) {
  const Profile profile = live.record(live.workload({"act_on_signal_stack"}));

  expect_callers(profile, "first_act",
                 "(\\[truncated\\]|" + kMain + ";raise_on_other_stack);.*act_in_handler");
  expect_callers(profile, "second_act", kMain);
}

DWELL_ON_EACH_BACKEND(Disguises);

}  // namespace
}  // namespace dwell::test
