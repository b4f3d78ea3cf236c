// `dwell record` as a command: its streams, its status, its file and its errors.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

using Streams = BpfSuite;
using File = BpfSuite;
using Losses = BpfSuite;

TEST_F(Streams, AreTheCommandsOwnAndSoIsTheStatus) {
  const Outcome outcome = run(live.recorder({"--", "sh", "-c", "cat; echo grumble >&2; exit 3"}),
                              {.environment = {"HOME=/nonexistent"}, .input = "typed\n"});

  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_EQ(outcome.out, "typed\n");
  EXPECT_THAT(outcome.err, HasSubstr("grumble\n"));
  EXPECT_THAT(outcome.err, HasSubstr("recording.dwell"));
  EXPECT_TRUE(Profile(live.file(), outcome).totals_tile_lives());
}

TEST_F(Streams, ACommandThatASignalKillsGivesTheShellsStatus) {
  EXPECT_EQ(live.run(live.recorder({"--", "sh", "-c", "kill -KILL $$"})).status, 128 + SIGKILL);
}

TEST_F(Streams, TheCommandInheritsNothingOfTheRecorder) {
  const Words command{"sh", "-c",
                      "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -a; "
                      "cut -d ' ' -f 18,19,41 /proc/self/stat; env | sort"};
  EXPECT_EQ(live.record(command).outcome().out, live.run(command).out);
}

TEST_F(Streams, ProgressIsShownOnATerminalOnly) {
  const Fd terminal(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (!terminal || unlockpt(terminal.get()) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
  const auto target = live.start_ready(live.workload({"tick"}));
  const auto recorder =
      live.start(Words{"sh", "-c", R"(exec "$@" 2>"$0")", ptsname(terminal.get())} +
                     live.recorder({"-p", std::to_string(target->pid())}),
                 {"TERM=xterm"});

  // The terminal itself puts a carriage return before each line feed; further ones redraw a line.
  std::string shown;
  EXPECT_TRUE(eventually([&] {
    char bytes[4096];
    const ssize_t count = read(terminal.get(), bytes, sizeof bytes);
    if (count > 0) shown.append(bytes, count);
    return std::count(shown.begin(), shown.end(), '\r') >=
           std::count(shown.begin(), shown.end(), '\n') + 3;
  })) << shown;
  EXPECT_TRUE(live.interrupt(*recorder).totals_tile_lives());

  const Profile piped = live.finish(*live.attach(*target, {"-d", "700ms"}));
  EXPECT_EQ(piped.outcome().err.find_first_of("\r\x1b"), std::string::npos) << piped.outcome();
}

TEST_F(Streams, AHangUpReachesTheCommandWhenDwellLeadsTheSession) {
  if (!on_path("setsid")) GTEST_SKIP() << "setsid is not installed";
  Fd terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!terminal || unlockpt(terminal.get()) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
  const auto recorder = live.start(
      Words{"sh", "-c", R"(exec setsid --wait --ctty "$@" <"$0")", ptsname(terminal.get())} +
      live.recorder({"--", "sleep", "100"}));
  await_output(*recorder, "dwell: recording");
  terminal = Fd();
  EXPECT_EQ(recorder->wait().status, 128 + SIGHUP);
}

TEST_F(File, ThatTheCommandRemovesIsMissedWithARemedy) {
  const Outcome outcome = live.run(live.recorder(
      {"--", "sh", "-c", R"(until rm "$0" 2>/dev/null; do sleep 0.1; done)", live.file()}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("was removed while it was being recorded"));
}

TEST_F(File, SaysWhenAndHowItWasRecorded) {
  const Nanos monotonic = monotonic_now();
  const Nanos realtime = realtime_now();
  const Profile profile = live.record(live.workload({"sleep", "20"}));
  const auto number = [&](const char* key) {
    return std::stoll(profile.recording().meta(key).value());
  };

  EXPECT_EQ(profile.recording().meta("backend"), "bpf");
  EXPECT_GT(number("start_realtime_ns"), realtime);
  EXPECT_LT(number("start_realtime_ns"), realtime_now());
  EXPECT_GT(number("start_monotonic_ns"), monotonic);
  EXPECT_LT(number("start_monotonic_ns") + profile.integer("SELECT end_ts FROM threads"),
            monotonic_now());
  EXPECT_GE(profile.integer("SELECT min(ts) FROM samples"), 0);
}

TEST_F(File, IsRecordingDwellByDefaultAndTheLastOneIsKeptAsOld) {
  for (const char* name : {"sleep", "spin"}) {
    const Outcome outcome = live.run(live.dwell({"record", "--"}) + live.workload({name, "40"}));
    ASSERT_EQ(outcome.status, 0) << outcome;
  }

  EXPECT_GT(Profile(live.file() + ".old", {}).time_under("long_sleeps"), 0);
  EXPECT_EQ(Profile(live.file(), {}).time_under("long_sleeps"), 0);
}

TEST_F(File, IsWrittenAsTheRecordingGoesAndSurvivesAKilledRecorder) {
  const auto target = live.start_ready(live.workload({"tick"}));
  const auto recorder = live.attach(*target);
  ASSERT_TRUE(eventually([&] { return access(live.file().c_str(), F_OK) == 0; }));
  const Outcome early = run_dwell({"sql", live.file(), "FROM threads"});
  EXPECT_EQ(early.status, 1);
  EXPECT_THAT(early.err, testing::ContainsRegex("still (being )?(record|writ)"));

  // The writer locks the file itself, so a copy shows how far it has come.
  ASSERT_TRUE(eventually([&] {
    const std::string copy = live.dir().write("copy.dwell", read_file(live.file()).value());
    const Outcome found = run_dwell(
        {"sql", copy, "SELECT 'some' FROM waits, thread_time LIMIT 1", "--format", "csv"});
    return found.out.ends_with("\nsome\n");
  }));
  recorder->signal(SIGKILL);
  const Profile profile(live.file(), recorder->wait());

  EXPECT_GT(profile.time_where(under({"main", "tick"})), 0);
  EXPECT_TRUE(profile.totals_tile_lives());
  target->signal(SIGUSR1);
  EXPECT_EQ(target->wait().status, 0);
}

TEST_F(File, HoldsNoStackBytes) {
  const Profile profile = live.record(live.workload({"secret_on_stack"}));

  EXPECT_GT(profile.time_under("keep_secret"), 0);
  EXPECT_EQ(read_file(live.file()).value().find("zzzzzzzzzzzzzzzz"), std::string::npos);
}

// 3,200 stacks of 60 KB are more than the recorder's buffers hold.
TEST_F(Losses, OfAPausedRecorderAreCountedAndHaveARemedy) {
  const auto target =
      live.start_ready(live.workload({"when_told", "large_stack", "60", "7", "400"}));
  const auto recorder = live.attach(*target);
  recorder->signal(SIGSTOP);
  ASSERT_TRUE(reaches_state(*recorder, 'T'));
  target->signal(SIGUSR1);
  ASSERT_EQ(target->wait().status, 0);
  recorder->signal(SIGCONT);
  const Profile profile = live.finish(*recorder, target.get());

  const Result losses =
      profile.recording().query("SELECT cause, remedy FROM losses WHERE count > 0");
  ASSERT_GT(losses.rows(), 0) << profile.outcome();
  for (std::size_t row = 0; row < losses.rows(); ++row) {
    EXPECT_THAT(losses.text(row, 1), Not(IsEmpty()));
    EXPECT_THAT(profile.outcome().err, HasSubstr(losses.text(row, 0)));
    EXPECT_THAT(profile.outcome().err, HasSubstr(losses.text(row, 1)));
  }
  // Lost time is shown as lost: it is neither dropped nor given to the stacks that were kept.
  const Nanos lost = profile.time_under("[lost]");
  EXPECT_GT(lost, profile.time_under("sleep_at_bottom")) << profile.heaviest();
  EXPECT_TRUE(within({0.1, 0}, profile.time_where("true"),
                     profile.integer("SELECT sum(end_ts - start_ts) FROM threads")))
      << profile.heaviest();
  EXPECT_EQ(profile.integer("SELECT count(*) FROM threads"), 8);
  EXPECT_TRUE(profile.totals_tile_lives());
}

struct Mistake {
  Words arguments;
  int status;
  const char* cause;
  const char* remedy = "\n  try: ";
};

const Words kEcho{"--", "sh", "-c", "echo ran"};

// No pid is above 2^22.
const Mistake kMistakes[] = {
    {{}, 2, "-p"},
    {Words{"-p", "4194305"} + kEcho, 2, "-p"},
    {{"--", "no-such-program"}, 1, "no-such-program"},
    {{"--", "./notes.txt"}, 1, "notes.txt"},
    {{"--", "./orphan.sh"}, 1, "orphan.sh"},
    {{"-p", "4194305"}, 1, "4194305"},
    {{"-p", "redis"}, 2, "redis"},
    {{"--cgroup", "/no/such/group"}, 1, "/no/such/group"},
    {Words{"-o", "absent/out.dwell"} + kEcho, 1, "absent"},
    {Words{"-o", "."} + kEcho, 1, "folder"},
    {Words{"-d", "5"} + kEcho, 2, "'5'", "unit"},
    {Words{"--min-wait", "soon"} + kEcho, 2, "--min-wait"},
    {Words{"-F", "0"} + kEcho, 2, "'0'", "from 1 to"},
    {Words{"--backend", "ebpf"} + kEcho, 2, "ebpf"},
};

TEST(BadInput, GetsOneMessageWithARemedyAndLosesNothing) {
  const Live live("proc");
  DWELL_SKIP_IF(live.obstacle());
  for (const char* command : {"true", "sh"}) live.record({command});
  const auto recordings = [&] {
    return std::pair(read_file(live.file()), read_file(live.file() + ".old"));
  };
  const auto before = recordings();
  live.dir().write("notes.txt", "not a program");
  chmod(live.dir().write("orphan.sh", "#!/no/such/shell\n").c_str(), 0755);

  for (const Mistake& mistake : kMistakes) {
    SCOPED_TRACE(testing::PrintToString(mistake.arguments));
    const Outcome outcome = live.run(live.dwell(Words{"record"} + mistake.arguments));
    EXPECT_EQ(outcome.status, mistake.status) << outcome;
    EXPECT_EQ(outcome.out, "") << "the command must not run";
    EXPECT_THAT(outcome.err, testing::MatchesRegex("dwell: [^\n]+\n(  [^\n]+\n)*"));
    EXPECT_THAT(outcome.err, HasSubstr(mistake.cause));
    EXPECT_THAT(outcome.err, HasSubstr(mistake.remedy));
    ASSERT_TRUE(recordings() == before);
  }
}

}  // namespace
}  // namespace dwell::test
