// What is recorded, and when the recording ends.
#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "record/bpf_suite.h"
#include "record/fixture/cgroup.h"

namespace dwell::test {
namespace {

using Targets = BpfSuite;
using TargetTiming = BpfSuite;
using Ending = BpfSuite;

Words pids_in(const Profile& profile) { return profile.column("SELECT DISTINCT pid FROM threads"); }
std::string pid_of(const Process& process) { return std::to_string(process.pid()); }

TEST_F(Targets, ACommandWithItsThreadsAndChildren) {
  const auto bystander = live.start_ready(live.workload({"tick"}));
  const Profile profile = live.record(live.workload({"family"}));

  EXPECT_THAT(profile.column("SELECT name FROM threads ORDER BY start_ts"),
              ElementsAre("workload", "sibling", "workload", "workload"));
  EXPECT_EQ(pids_in(profile).size(), 3);
  for (const char* function : {"pause_in_thread", "pause_after_fork", "pause_after_exec"}) {
    EXPECT_GT(profile.time_under(function), 0) << function << profile.heaviest();
  }
  EXPECT_EQ(profile.time_under("tick"), 0);
  EXPECT_THAT(profile.column("SELECT path FROM modules"), Each(Not(HasSubstr("libduckdb"))));
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(Targets, ChildrenThatRunAlreadyAreRecordedOnRequest) {
  Process master({"sh", "-c", "sleep 600 & echo $!; wait"});
  ASSERT_TRUE(eventually([&] { return master.out().ends_with('\n'); }));
  const std::string worker(trim(master.out()));

  const Profile alone = live.finish(*live.attach(master, {"-d", "100ms"}));
  EXPECT_THAT(pids_in(alone), ElementsAre(pid_of(master)));
  EXPECT_THAT(alone.outcome().err, HasSubstr("try: --children"));

  const Profile family = live.finish(*live.attach(master, {"-d", "100ms", "--children"}));
  EXPECT_THAT(pids_in(family), testing::UnorderedElementsAre(pid_of(master), worker));
}

TEST_F(Targets, AProcessWithMoreThreadsThanDescriptorsKeepsItsNames) {
  const auto target = live.start_ready(
      live.workload({"plugin_in_crowd", build_path("tests/workloads/libfirst_plugin.so"), "400"}));
  const auto recorder =
      live.start(Words{"prlimit", "--nofile=300"} + live.recorder({"-p", pid_of(*target)}));
  await_output(*recorder, "recording");
  target->signal(SIGUSR1);
  await_output(*target, "loaded\n");
  const Profile profile = live.interrupt(*recorder);

  EXPECT_EQ(profile.integer("SELECT count(*) FROM threads"), 402);
  EXPECT_GT(profile.time_under("in_first_plugin"), 0) << profile.heaviest();
  EXPECT_THAT(profile.outcome().err, HasSubstr("for lack of file descriptors"));
}

TEST_F(Targets, AnExecFromASecondThread) {
  const Profile profile = live.record(live.workload({"exec_from_thread"}));

  EXPECT_GT(profile.time_under("pause_in_thread"), 0);
  EXPECT_GT(profile.time_where(under({"main", "pause_after_exec"})), 0) << profile.heaviest();
  EXPECT_THAT(of_waits(profile, "tid", "pause_after_exec"), pids_in(profile));
  EXPECT_TRUE(profile.totals_tile_lives());
  EXPECT_THAT(profile.column("SELECT tid FROM threads QUALIFY "
                             "end_ts > lead(start_ts) OVER (PARTITION BY tid ORDER BY start_ts)"),
              IsEmpty())
      << "two threads had one id at once";
}

TEST_F(Targets, AHungProcessShowsWhereItHangs) {
  const auto target = live.start_ready(live.workload({"deadlock"}));
  ASSERT_TRUE(reaches_state(*target, 'S'));
  const Profile profile = live.finish(*live.attach(*target, {"-d", "200ms"}));

  // One wait for each thread, from the start of the recording to its end.
  EXPECT_THAT(
      profile.column("SELECT NOT ended AND complete AND ts = start_ts AND "
                     "       ts + dur = end_ts AND weight = dur AND waker_kind IS NULL "
                     "FROM waits JOIN threads USING (thread_id) JOIN stacks USING (stack_id)"),
      ElementsAre("true", "true", "true"));
  EXPECT_THAT(of_waits(profile, "syscall", "lock_second"), ElementsAre("futex"));
  EXPECT_EQ(of_waits(profile, "lock_id", "lock_second").size(), 2);
  EXPECT_THAT(profile.column("SELECT DISTINCT state FROM thread_time WHERE ns > 0"),
              ElementsAre("sleeping"));
  EXPECT_THAT(profile.column("SELECT DISTINCT frames[-1] LIKE '%[k]' FROM stacks"),
              ElementsAre("true"));
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(Targets, AStoppedProcessStaysStopped) {
  const auto target = live.start_ready(live.workload({"hang"}));
  target->signal(SIGSTOP);
  ASSERT_TRUE(reaches_state(*target, 'T'));
  const Profile profile = live.finish(*live.attach(*target, {"-d", "100ms"}));

  EXPECT_THAT(of_waits(profile, "state", "main"), ElementsAre("stopped"));
  EXPECT_TRUE(reaches_state(*target, 'T'));
}

TEST_F(Targets, SeveralProcessesWithTheirLaterChildrenUntilTheLastExits) {
  const auto first = live.start_ready(live.workload({"when_told", "sleep", "40"}));
  const auto second = live.start_ready(live.workload({"when_told", "family"}));
  const auto recorder = live.start_recording({"-p", pid_of(*first) + "," + pid_of(*second)});
  first->signal(SIGUSR1);
  first->wait();
  second->signal(SIGUSR1);
  const Profile profile = live.finish(*recorder);

  EXPECT_EQ(pids_in(profile).size(), 4);
  EXPECT_THAT(of_waits(profile, "tid", "long_sleeps"), ElementsAre(pid_of(*first)));
  EXPECT_GT(profile.time_where(under({"main", "pause_after_exec"})), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(Targets, ACgroupWithItsSubgroupsAndNewcomers) {
  const Cgroup group;
  DWELL_SKIP_IF(group.obstacle());
  const Cgroup subgroup(group, "inner");
  const auto bystander = live.start_ready(live.workload({"tick"}));
  const auto resident = live.start_ready(subgroup.inside(live.workload({"hang"})));
  ASSERT_TRUE(reaches_state(*resident, 'S'));

  const auto recorder = live.start_recording({"--cgroup", group.path()});
  const auto newcomer = live.start(group.inside(live.workload({"sleep", "40"})));
  ASSERT_EQ(newcomer->wait().status, 0);
  const Profile profile = live.interrupt(*recorder);

  EXPECT_THAT(pids_in(profile),
              testing::UnorderedElementsAre(pid_of(*resident), pid_of(*newcomer)));
  EXPECT_GT(profile.time_where(under({"main", "hang"})), 0) << profile.heaviest();
  EXPECT_GT(profile.time_where(under({"main", "long_sleeps"})), 0) << profile.heaviest();
  EXPECT_TRUE(profile.totals_tile_lives());
}

// No fork or exec is seen, so its mappings have to be found some other way.
TEST_F(Targets, AProcessThatIsMovedIntoTheCgroup) {
  const Cgroup group;
  DWELL_SKIP_IF(group.obstacle());
  const auto target = live.start_ready(live.workload({"when_told", "in_turn", "sleep", "hang"}));
  const auto recorder = live.start_recording({"--cgroup", group.path()});
  write_setting(group.path() + "/cgroup.procs", pid_of(*target));
  target->signal(SIGUSR1);
  await_output(*target, "ready\nready\n");
  const Profile profile = live.interrupt(*recorder);

  EXPECT_GT(profile.time_where(under({"main", "long_sleeps"})), 0) << profile.heaviest();
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(Targets, TheWholeMachine) {
  if (!in_test_guest()) GTEST_SKIP() << "only the test guest is recorded as a whole";
  const auto resident = live.start_ready(live.workload({"hang"}));
  ASSERT_TRUE(reaches_state(*resident, 'S'));
  const auto recorder = live.start_recording({"-a"});
  ASSERT_EQ(live.run(live.workload({"sleep"})).status, 0);
  const Profile profile = live.interrupt(*recorder);

  EXPECT_GT(profile.time_where(under({"main", "hang"})), 0) << profile.heaviest();
  EXPECT_GT(profile.time_where(under({"main", "long_sleeps"})), 0) << profile.heaviest();
  EXPECT_THAT(profile.column("SELECT DISTINCT complete FROM samples JOIN threads USING (thread_id) "
                             "JOIN stacks USING (stack_id) WHERE name = 'kthreadd'"),
              ElementsAre("true"));
  EXPECT_THAT(pids_in(profile), Not(Contains("0"))) << "an idle CPU is no thread";
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_F(TargetTiming, ThreadsAndChildrenHaveTheirOwnTime) {
  const Profile profile = live.record(live.workload({"family"}));

  for (const char* function : {"pause_in_thread", "pause_after_fork", "pause_after_exec"}) {
    EXPECT_TRUE(within(kBpfTolerance, profile.time_under(function), profile.own(function)))
        << function;
  }
  EXPECT_TRUE(within(kBpfTolerance, profile.time_where("true"),
                     profile.integer("SELECT sum(end_ts - start_ts) FROM threads")));
}

TEST_F(TargetTiming, ADurationIsKept) {
  const auto target = live.start_ready(live.workload({"tick"}));
  const Profile profile = live.finish(*live.attach(*target, {"-d", "1s"}));
  const Nanos life = profile.integer("SELECT end_ts - start_ts FROM threads");

  EXPECT_TRUE(within(kBpfTolerance, life, kSecond));
  EXPECT_TRUE(within(kBpfTolerance, profile.time_under("tick"), life));
}

TEST_F(Ending, CtrlCLeavesAnAttachedProcessRunningAndCountsItsOpenWait) {
  const auto target = live.start_ready(live.workload({"when_told", "hang"}));
  const auto recorder = live.attach(*target);
  target->signal(SIGUSR1);
  await_output(*target, "ready\nready\n");
  ASSERT_TRUE(reaches_state(*target, 'S'));
  const Nanos certain_to_be_kept = monotonic_now() + 5 * kMillisecond;
  eventually([&] { return monotonic_now() > certain_to_be_kept; });
  const Profile profile = live.interrupt(*recorder);

  EXPECT_THAT(of_waits(profile, "ended", "hang"), ElementsAre("false"));
  EXPECT_THAT(of_waits(profile, "ts + dur = (SELECT end_ts FROM threads)", "hang"),
              ElementsAre("true"));
  EXPECT_TRUE(profile.totals_tile_lives());
  target->signal(SIGUSR1);
  EXPECT_EQ(target->wait().status, 0);
}

TEST_F(Ending, CtrlCEndsACommandAndKeepsItsRecording) {
  const auto recorder = live.start_ready(live.recorder(Words{"--"} + live.workload({"tick"})));
  kill(-recorder->pid(), SIGINT);  // A terminal signals the whole group.
  const Outcome outcome = recorder->wait();

  EXPECT_EQ(outcome.status, 128 + SIGINT) << outcome;
  EXPECT_TRUE(Profile(live.file(), outcome).totals_tile_lives());
}

TEST_F(Ending, SigtermFinishesTheFile) {
  const auto target = live.start_ready(live.workload({"tick"}));
  const auto recorder = live.attach(*target);
  recorder->signal(SIGTERM);

  EXPECT_TRUE(Profile(live.file(), recorder->wait()).totals_tile_lives());
  EXPECT_EQ(access((live.file() + ".wal").c_str(), F_OK), -1);
}

TEST_F(Ending, AfterTheDurationTheFileIsReadyAndTheCommandRunsOn) {
  const Words command{"sh", "-c", R"("$@" & echo workload $!; wait; exit 7)", "sh"};
  const auto recorder = live.start_ready(
      live.recorder(Words{"-d", "100ms", "--"} + command + live.workload({"hang"})));
  ASSERT_TRUE(eventually([&] {
    return run_dwell({"sql", live.file(), "FROM threads"}).status == 0;
  }));

  await_output(*recorder, "workload ");
  kill(static_cast<pid_t>(figure(recorder->out(), "workload")), SIGUSR1);
  EXPECT_EQ(recorder->wait().status, 7);
}

}  // namespace
}  // namespace dwell::test
