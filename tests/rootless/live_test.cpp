// What an ordinary user gets from real programs, and that those programs do not notice.
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "os/machine.h"
#include "os/procfs.h"
#include "record/fixture/cgroup.h"
#include "record/fixture/live.h"
#include "record/proc/stopper.h"
#include "record/rootless/task_files.h"

namespace dwell::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::string backend_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

class OnBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  const Live live{GetParam(), GetParam() == "bpf" ? User::self : User::nobody};
};

std::size_t occurrences(const std::string& text, const std::string& piece) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(piece, at)) != std::string::npos; ++at) ++count;
  return count;
}

// The sender prints a line for every few thousand signals.
void await_more_signals(const Process& target, std::size_t lines) {
  const std::size_t wanted = occurrences(target.out(), "sent\n") + lines;
  ASSERT_TRUE(eventually([&] { return occurrences(target.out(), "sent\n") >= wanted; }));
}

bool is_traced(const Process& process) {
  const std::string status = read_file(proc_path(Pid{process.pid()}, "status")).value();
  return status_field(status, "TracerPid") != "0";
}

// Returns in the middle of a stop, with luck. A test's outcome must be the same without.
void aim_at_a_stop(const Process& target) {
  for (int tries = 0; tries < 2000 && !is_traced(target); ++tries) continue;
}

char state_of(const Process& process) {
  return rootless::stat_of(Pid{process.pid()}, Tid{process.pid()}).value().letter;
}

void expect_each_signal_once(Process& target) {
  target.signal(SIGUSR1);
  const Outcome outcome = target.wait();
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(figure(outcome.out, "signals_received"), figure(outcome.out, "signals_sent"));
  EXPECT_EQ(figure(outcome.out, "values_received"), figure(outcome.out, "values_sent"));
}

using Undisturbed = OnBackend;

TEST_P(Undisturbed, NoCallFailsWithEintr) {
  const Profile profile = live.record(live.workload({"interruptible_calls"}));

  EXPECT_EQ(profile.own("eintr"), 0);
  EXPECT_GT(profile.time_under("between_calls"), 0) << "it was sampled while it ran";
}

TEST_P(Undisturbed, LargeWritesAreWholeWithoutStops) {
  EXPECT_EQ(live.record(live.workload({"large_writes"}), {"--no-stop"}).own("short_writes"), 0);
}

TEST_P(Undisturbed, EverySignalArrivesOnce) {
  const auto target = live.start_ready(live.workload({"count_signals"}));
  const auto recorder = live.attach(*target, {"--stop"});
  await_more_signals(*target, 20);

  EXPECT_GT(live.interrupt(*recorder).time_under("between_calls"), 0);
  expect_each_signal_once(*target);
}

TEST_P(Undisturbed, JobControlWorks) {
  const Profile profile = live.record(live.workload({"job_control", "60"}));

  EXPECT_EQ(profile.own("wrong_reports"), 0);
  EXPECT_EQ(profile.own("ran_while_stopped"), 0);
  EXPECT_GT(profile.time_under("between_calls"), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Undisturbed, ExitStatusesReachTheirParents) {
  const Outcome outcome =
      live.run(live.recorder(Words{"--"} + live.workload({"busy_exits", "20"})));

  EXPECT_EQ(outcome.status, 42) << outcome;
  EXPECT_EQ(figure(outcome.out, "wrong_reports"), 0);
}

TEST_P(Undisturbed, TheTargetOutlivesAKilledRecorder) {
  const auto target = live.start_ready(live.workload({"count_signals"}));

  for (int round = 0; round < (GetParam() == "proc" ? 5 : 1); ++round) {
    const auto recorder = live.attach(*target, {"--stop"});
    await_more_signals(*target, 1);
    aim_at_a_stop(*target);
    recorder->signal(SIGKILL);
    recorder->wait();
  }
  expect_each_signal_once(*target);
}

INSTANTIATE_TEST_SUITE_P(Backends, Undisturbed, testing::Values("bpf", "perf", "proc"),
                         backend_name);

using Rootless = OnBackend;

TEST_P(Rootless, AHungProcessShowsWhereAndOnWhichLocks) {
  const auto target = live.start_ready(live.workload({"deadlock"}));
  const Profile profile = live.interrupt(*live.attach(*target));
  const std::string stuck = " FROM waits WHERE " + under({"lock_second"});

  EXPECT_THAT(profile.column(
                  "SELECT concat_ws(' ', state, syscall, ended, waker_kind, runqueue_ns)" + stuck),
              ElementsAre("sleeping futex false", "sleeping futex false"))
      << profile.heaviest();
  EXPECT_EQ(profile.integer("SELECT count(DISTINCT lock_id)" + stuck), 2);
  EXPECT_EQ(profile.complete_share(under({"lock_second"})), 1);
  EXPECT_EQ(profile.recording().meta("backend"), GetParam());
  EXPECT_TRUE(profile.recording().meta("estimated_stacks"));
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Rootless, LaterChildrenAndTheirProgramsAreFollowed) {
  const auto shell = live.start_ready(Words{"sh", "-c", R"(trap 'go=1' USR1; echo ready
      until [ "$go" ]; do sleep 0.01; done; "$@"; true)",
                                            "sh"} +
                                      live.workload({"sleep", "1000"}));
  const auto recorder = live.attach(*shell);
  shell->signal(SIGUSR1);
  const Profile profile = live.finish(*recorder);

  EXPECT_GT(profile.time_where(under({"main", "long_sleeps"})), 0) << profile.heaviest();
  EXPECT_THAT(profile.column("SELECT name FROM threads"), Contains("workload"));
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Rootless, AThreadThatCallsExecAndAParentInVforkKeepTheirStacks) {
  const Profile profile = live.record(live.workload(
      {"exec_in_thread", live.workload({}).front(), "private_child", "/bin/sleep", "1"}));

  EXPECT_GT(profile.time_where(under({"main", "await_private_child"})), 0) << profile.heaviest();
  EXPECT_TRUE(profile.totals_tile_lives());

  const auto stuck = live.start_ready(live.workload({"uninterruptible"}));
  ASSERT_TRUE(eventually([&] { return state_of(*stuck) == 'D'; }));
  const Profile attached = live.interrupt(*live.attach(*stuck));
  EXPECT_GT(attached.time_where("state = 'blocked' AND " + under({"main"})), 0)
      << attached.heaviest();
}

TEST_P(Rootless, EveryOneOfManyIdleThreadsHasItsStack) {
  const auto target = live.start_ready(live.workload({"idle_and_busy", "600", "200"}));
  const Pid pid{target->pid()};
  ASSERT_TRUE(eventually([&] {
    const std::vector<Tid> tids = threads_of(pid);
    return 200 == std::count_if(tids.begin(), tids.end(), [&](Tid tid) {
             const rootless::Stat stat = rootless::stat_of(pid, tid).value();
             return stat.name == "idle" && stat.letter == 'S';
           });
  }));
  const Profile profile = live.interrupt(*live.attach(*target));

  EXPECT_EQ(profile.integer("SELECT count(DISTINCT tid) FROM waits WHERE NOT ended AND " +
                            under({"stay_idle"})),
            200);
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST_P(Rootless, SamplesAddUpToTheTotals) {
  const Profile profile = live.record(live.workload({"mixed_waits"}), {"--min-wait", "5ms"});

  EXPECT_EQ(profile.time_where("true"), profile.integer("SELECT sum(ns) FROM thread_time"));
  EXPECT_GT(profile.time_under("[short waits]"), 0);
  EXPECT_EQ(profile.integer("SELECT count(*) FROM waits WHERE dur < 5000000"), 0);
}

// The kernel treats a program that its user may run but not read as it does a setuid one.
TEST_P(Rootless, APrivateChildCostsOnlyItsOwnStacks) {
  const std::string program =
      live.dir().write("private", read_file(live.workload({}).front()).value());
  ASSERT_EQ(chmod(program.c_str(), 0111), 0);
  const Profile profile = live.record(live.workload({"private_child", program, "sleep", "1000"}));

  EXPECT_EQ(profile.own("child_status"), 0);
  EXPECT_GT(profile.time_under("await_private_child"), 0);
  EXPECT_GT(profile.total("private", "sleeping"), 0);
  EXPECT_EQ(profile.time_under("long_sleeps"), 0);
  EXPECT_THAT(profile.column("SELECT cause FROM losses"), Contains(HasSubstr("not dumpable")));
}

TEST_P(Rootless, ACgroupIsRecordedAsFarAsItIsOurs) {
  const Cgroup group;
  DWELL_SKIP_IF(group.obstacle());
  if (geteuid() != 0) GTEST_SKIP() << "it takes root to be two users";
  const auto join = [&](const Process& process) {
    write_setting(group.path() + "/cgroup.procs", std::to_string(process.pid()));
  };
  const Live root;
  const auto foreign = root.start_ready(root.workload({"hang"}));
  join(*foreign);
  const Outcome refused = live.run(live.recorder({"--cgroup", group.path()}));
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("another user"));

  const auto member = live.start_ready(live.workload({"deadlock"}));
  const auto outsider = live.start_ready(live.workload({"hang"}));
  join(*member);
  const Profile profile = live.interrupt(*live.start_recording({"--cgroup", group.path()}));
  EXPECT_THAT(profile.column("SELECT DISTINCT pid FROM threads"),
              ElementsAre(std::to_string(member->pid())));
  EXPECT_GT(profile.time_under("lock_second"), 0);
  EXPECT_THAT(profile.outcome().err, HasSubstr("other users"));
}

TEST_P(Rootless, AnotherUsersProcessIsRefused) {
  if (geteuid() != 0) GTEST_SKIP() << "it takes root to be two users";
  const Live root;
  const auto target = root.start_ready(root.workload({"hang"}));
  const std::string pid = std::to_string(target->pid());
  const Outcome outcome = live.run(live.recorder({"-p", pid}));

  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "dwell: cannot attach to " + pid +
                             ": it belongs to another user\n  try: sudo dwell record -p " + pid +
                             "\n");
}

INSTANTIATE_TEST_SUITE_P(Backends, Rootless, testing::Values("perf", "proc"), backend_name);

TEST(Auto, SaysInOneLineWhatItTookWhatThatMissesAndHowToGetMore) {
  const Live live("auto", User::nobody);
  DWELL_SKIP_IF(live.obstacle());
  const Profile profile = live.record({"true"});
  const std::string backend = profile.recording().meta("backend").value();

  EXPECT_EQ(backend, Live("perf", User::nobody).obstacle() ? "proc" : "perf");
  EXPECT_THAT(std::string(split(profile.outcome().err, '\n').front()),
              testing::AllOf(HasSubstr(backend), HasSubstr("wakers"), HasSubstr("sudo")));
}

void await_turns_on_a_cpu(const Process& process, std::uint64_t turns) {
  rootless::TaskFile file(Pid{process.pid()}, Tid{process.pid()}, "schedstat");
  const auto so_far = [&] {
    return rootless::parse_schedstat(file.read().value()).value().arrivals;
  };
  const std::uint64_t wanted = so_far() + turns;
  ASSERT_TRUE(eventually([&] { return so_far() >= wanted; }));
}

TEST(FullRings, LeaveUnknownTimeAndTheRecordingGoesOn) {
  const Live live("perf", User::nobody);
  DWELL_SKIP_IF(live.obstacle());
  const auto target = live.start(live.workload({"pingpong", "1000000000"}));
  await_turns_on_a_cpu(*target, 1000);
  const auto recorder = live.start(Words{"prlimit", "--memlock=0"} +
                                   live.recorder({"-p", std::to_string(target->pid())}));
  await_output(*recorder, "dwell: recording");
  recorder->signal(SIGSTOP);
  ASSERT_TRUE(eventually([&] { return state_of(*recorder) == 'T'; }));
  // A turn takes two records of 24 bytes, and each CPU's ring has 512 KB.
  await_turns_on_a_cpu(*target, 11'000 * online_cpus().size());
  recorder->signal(SIGCONT);
  await_turns_on_a_cpu(*recorder, 200);
  const Profile profile = live.interrupt(*recorder);
  const std::string lost = "state = 'unknown' AND " + under({"[lost]"});

  EXPECT_GT(profile.time_where(lost), 0);
  EXPECT_GT(profile.time_where(under({"main"}) + " AND ts > (SELECT min(ts) FROM samples WHERE " +
                               lost + ")"),
            0);
  EXPECT_THAT(profile.column("SELECT cause FROM losses"), Contains(HasSubstr("ring was full")));
  EXPECT_TRUE(profile.totals_tile_lives());
}

TEST(OpenFiles, TheSoftLimitIsLiftedAndTheHardOneExplained) {
  const Live live("perf", User::nobody);
  DWELL_SKIP_IF(live.obstacle());
  const auto target = live.start_ready(live.workload({"stalls_among_idle_threads", "40"}));
  const Words recorder = live.recorder({"-p", std::to_string(target->pid()), "-d", "50ms"});

  const Outcome refused = live.start(Words{"prlimit", "--nofile=64:200"} + recorder)->wait();
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("the hard limit on open files is 200"));
  EXPECT_THAT(refused.err, HasSubstr("try: --backend proc"));

  const Profile profile = live.finish(*live.start(Words{"prlimit", "--nofile=64:"} + recorder));
  EXPECT_GE(profile.integer("SELECT count(*) FROM threads"), 40);
}

class Stops : public testing::Test {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  Profile attached(const Words& options) const {
    const auto target = live.start_ready(live.workload({"when_told", "spin", "500"}));
    const auto recorder = live.attach(*target, options);
    target->signal(SIGUSR1);
    return live.finish(*recorder, target.get());
  }

  static void expect_stops(const Profile& profile, bool stops) {
    const std::string running = "state = 'running' AND ";
    EXPECT_EQ(occurrences(profile.outcome().err, "may return short"), stops ? 1 : 0);
    EXPECT_EQ(profile.time_where(running + under({"cpu_work"})) > 0, stops);
    EXPECT_GT(profile.total("workload", "running"), 0);
    if (stops) return;
    EXPECT_EQ(profile.time_where(running + under({"[no stack]"})),
              profile.total("workload", "running"));
  }

  const Live live{"proc", User::nobody};
};

TEST_F(Stops, ACommandIsStoppedUnlessThatIsForbidden) {
  expect_stops(live.record(live.workload({"spin", "500"})), true);
  expect_stops(live.record(live.workload({"spin", "500"}), {"--no-stop"}), false);
}

TEST_F(Stops, ARunningProcessIsStoppedOnlyIfThatIsAllowed) {
  expect_stops(attached({}), false);
  expect_stops(attached({"--stop"}), true);
}

TEST_F(Stops, ASuspendedRecorderHoldsNoThread) {
  const auto target = live.start_ready(live.workload({"count_signals"}));
  const auto recorder = live.start(Words{"env", "--default-signal=TSTP"} +
                                   live.recorder({"--stop", "-p", std::to_string(target->pid())}));
  await_output(*recorder, "dwell: recording");
  for (int round = 0; round < 6; ++round) {
    aim_at_a_stop(*target);
    recorder->signal(SIGTSTP);
    ASSERT_TRUE(eventually([&] { return state_of(*recorder) == 'T'; }));
    ASSERT_TRUE(eventually([&] { return !is_traced(*target); }));
    recorder->signal(SIGCONT);
    await_more_signals(*target, 1);
  }

  EXPECT_TRUE(live.interrupt(*recorder).totals_tile_lives());
  expect_each_signal_once(*target);
}

// A signal passes through us only if it comes in the microsecond between seize and interrupt, which
// takes far more stops than a short recording makes.
TEST_F(Stops, SignalsSurviveStopsInQuickSuccession) {
  const auto target = live.start_ready(live.workload({"count_signals"}));
  rootless::Stopper stopper;
  while (occurrences(target->out(), "sent\n") < 30) {
    const auto stop = std::make_shared<rootless::Stop>();
    stop->tid = Tid{target->pid()};
    ASSERT_TRUE(stopper.request(stop));
    while (!stop->done) usleep(20);
    ASSERT_NE(stop->snapshot, nullptr);
  }
  expect_each_signal_once(*target);
}

TEST_F(Stops, AnUninterruptibleWaitHoldsUpNothingElse) {
  const auto stuck = live.start_ready(live.workload({"uninterruptible"}));
  const auto free = live.start_ready(live.workload({"hang"}));
  const auto held = std::make_shared<rootless::Stop>(), quick = std::make_shared<rootless::Stop>();
  held->tid = Tid{stuck->pid()};
  quick->tid = Tid{free->pid()};
  ASSERT_TRUE(eventually([&] { return state_of(*stuck) == 'D'; }));
  {
    rootless::Stopper stopper;
    ASSERT_TRUE(stopper.request(held) && stopper.request(quick));
    ASSERT_TRUE(eventually([&] { return quick->done.load(); }));
    EXPECT_NE(quick->snapshot, nullptr);
  }
  EXPECT_FALSE(held->done);

  // The tracer outlives its Stopper, to release the thread when that has at last stopped.
  kill(-stuck->pid(), SIGUSR1);
  ASSERT_TRUE(eventually([&] { return held->done.load(); }));
  EXPECT_EQ(stuck->wait().status, 0);
}

}  // namespace
}  // namespace dwell::test
