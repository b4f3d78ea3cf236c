// The flight recorder: events in, an SQL answer out of each saved window. Times are milliseconds.
#include <gmock/gmock.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "ingest/flight/flight_recorder.h"
#include "store/recording.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Nanos kMs = kMillisecond;
// No kernel gives out pids this large.
constexpr Pid kPid{5'000'001};
constexpr Tid kMain{5'000'001};
constexpr Tid kWorker{5'000'002};
constexpr std::uint64_t kSomeCode = 0x1000;

constexpr const char* kTotals =
    "SELECT name, state, ns / 1e6 FROM thread_time JOIN threads USING (thread_id) ORDER BY ALL";
constexpr const char* kReason = "SELECT value FROM meta WHERE key = 'saved_on'";

// Places differ in their one kernel frame.
Wait wait(Nanos ts, Nanos dur, Tid tid, std::string_view place, int call = SYS_futex) {
  return {.ts = ts * kMs,
          .dur = dur * kMs,
          .weight = dur * kMs,
          .tid = tid,
          .syscall = Syscall{.number = call, .first_argument = 0x8000 + place.size() * 8},
          .stack = {.user_addresses = {&kSomeCode, 1}, .kernel_function = place}};
}

ThreadTimes totals(Tid tid, Nanos running, Nanos sleeping, Nanos runnable = 0) {
  ThreadTimes event{.tid = tid};
  event.totals[State::running] = running * kMs;
  event.totals[State::sleeping] = sleeping * kMs;
  event.totals[State::runnable] = runnable * kMs;
  event.ts = event.totals.total();
  return event;
}

// Stands in for a recorder. Two threads are there from the start.
class Flight final : public Previewer {
 public:
  explicit Flight(const FlightOptions& options, bool traced = false)
      : recorder({.output = dir / "w.dwell", .debug = {.debuginfod = false}}, options,
                 [this](const SavedWindow& window) { saved.push_back(window); }) {
    if (traced) recorder.sink().trace();
    recorder.sink().begin(0);
    (*this)(ThreadStart{0, kPid, kMain, "main"});
    (*this)(ThreadStart{0, kPid, kWorker, "worker"});
  }

  Nanos preview(Sink& aside) override {
    for (const Wait& event : open) send_open(event, aside);
    for (const ThreadTimes& event : open_totals) aside.on(event);
    return now_;
  }
  void preview_overdue(Nanos age, Sink& aside) override {
    for (const Wait& event : open) {
      if (now_ - event.ts >= age && event.ts > overdue_) send_open(event, aside);
    }
    overdue_ = now_ - age;
  }

  template <class Event>
  void operator()(const Event& event) {
    recorder.sink().on(event);
  }
  template <class Body>
  void trace(Nanos ts, const Body& body) {
    recorder.sink().trace().on(trace::Event{ts * kMs, 0, body});
  }
  void tick(Nanos ts) { recorder.tick(now_ = ts * kMs, *this); }
  bool saves_at(Nanos ts) {
    const std::size_t before = saved.size();
    return eventually([&] {
      tick(ts);
      return saved.size() > before;
    });
  }
  void finish(Nanos ts) { recorder.finish(ts * kMs, "exit"); }

  // A line for each row, with spaces between the columns.
  Words rows(std::size_t save, const std::string& sql) const {
    const Recording recording(saved.at(save).path);
    const Result result = recording.query(
        "SELECT regexp_replace(coalesce(COLUMNS(*)::VARCHAR, 'NULL'), '\\.0$', '') FROM (" + sql +
        ")");
    Words lines(result.rows());
    for (std::size_t row = 0; row < result.rows(); ++row) {
      for (std::size_t column = 0; column < result.columns(); ++column) {
        lines[row].append(column == 0 ? "" : " ").append(result.text(row, column));
      }
    }
    return lines;
  }

  ScratchDir dir;
  std::vector<SavedWindow> saved;
  std::vector<Wait> open;
  std::vector<ThreadTimes> open_totals;
  FlightRecorder recorder;

 private:
  void send_open(Wait event, Sink& aside) const {
    event.dur = event.weight = now_ - event.ts;
    event.ended = false;
    aside.on(event);
  }

  Nanos now_ = 0;
  Nanos overdue_ = -1;
};

TEST(Window, IsAnOrdinaryRecordingOfTheLastStretch) {
  Flight flight({.last = kSecond});
  flight(wait(0, 500, kMain, "long_ago"));
  flight(Loss{"old", 3, ""});
  flight(Loss{"recurring", 3, ""});
  ThreadTimes exit = totals(kWorker, 600, 0);
  exit.last = true;
  flight(exit);
  flight.tick(1000);
  flight.tick(2000);
  Wait across = wait(1500, 800, kMain, "across");
  across.runqueue_ns = 100 * kMs;
  flight(across);
  flight(Sample{2300 * kMs, 200 * kMs, kMain});
  flight(totals(kMain, 1200, 1200, 100));
  flight(Loss{"recurring", 2, ""});
  flight(ThreadStart{2600 * kMs, kPid, kWorker, "late"});
  flight.tick(2700);
  EXPECT_EQ(run({"ls", "-A", flight.dir.path()}).out, "");
  flight(totals(kMain, 1700, 1200, 100));
  flight.finish(3000);

  EXPECT_THAT(flight.rows(0, "SELECT name, start_ts / 1e6, end_ts / 1e6 FROM threads ORDER BY 2"),
              ElementsAre("main 0 1000", "late 600 1000"));
  EXPECT_THAT(flight.rows(0, kTotals), ElementsAre("late unknown 400", "main runnable 100",
                                                   "main running 700", "main sleeping 200"));
  EXPECT_THAT(flight.rows(0, "SELECT ts, dur / 1e6, count, runqueue_ns / 1e6, ended FROM waits"),
              ElementsAre("0 300 1 100 true"));
  EXPECT_THAT(flight.rows(0, "SELECT sum(weight) / 1e6 FROM samples WHERE state = 'unknown'"),
              ElementsAre("400"));
  EXPECT_THAT(flight.rows(0, "SELECT name FROM frames WHERE name LIKE '%[k]'"),
              ElementsAre("across_[k]"));
  EXPECT_THAT(flight.rows(0,
                          "SELECT count(*) FROM locks JOIN waits USING (lock_id) UNION ALL "
                          "SELECT count(*) FROM locks"),
              ElementsAre("1", "1"));
  EXPECT_THAT(flight.rows(0, "SELECT cause, count FROM losses WHERE remedy = ''"),
              ElementsAre("recurring 2"));
  EXPECT_THAT(flight.rows(0,
                          "FROM meta WHERE regexp_matches(key, 'monot|durat|saved_on|fini') "
                          "ORDER BY key"),
              ElementsAre("duration_ns 1000000000", "finished true", "saved_on exit",
                          "start_monotonic_ns 2000000000"));
}

TEST(Window, ASaveInFlightHasTheOpenWaitsAndLeavesThemOpen) {
  Flight flight({.last = kSecond});
  flight.open = {wait(100, 0, kMain, "stuck")};
  flight.open_totals = {totals(kMain, 100, 4900), totals(kWorker, 5000, 0)};
  flight.recorder.request_save("SIGUSR1");
  ASSERT_TRUE(flight.saves_at(5000));
  flight(wait(100, 5400, kMain, "stuck"));
  flight(totals(kMain, 400, 5400));
  flight(totals(kWorker, 5800, 0));
  flight.finish(5800);

  const std::string waits = "SELECT ts, dur / 1e6, ended FROM waits JOIN locks USING (lock_id)";
  EXPECT_EQ(flight.saved.at(0).path, flight.dir / "w.dwell");
  EXPECT_THAT(flight.rows(0, kReason), ElementsAre("SIGUSR1"));
  EXPECT_THAT(flight.rows(0, waits), ElementsAre("0 1000 false"));
  EXPECT_THAT(flight.rows(0, kTotals), ElementsAre("main sleeping 1000", "worker running 1000"));
  EXPECT_EQ(flight.saved.at(1).path, flight.dir / "w.2.dwell");
  EXPECT_THAT(flight.rows(1, waits), ElementsAre("0 700 true"));
  EXPECT_THAT(flight.rows(1, kTotals),
              ElementsAre("main running 300", "main sleeping 700", "worker running 1000"));
}

TEST(Window, StaysWithinItsTimeAndItsBytes) {
  Flight brief({.last = kSecond});
  Flight small({.last = 3600 * kSecond, .most_bytes = 100'000});
  for (Nanos ts = 0; ts < 20'000; ++ts) {
    for (Flight* flight : {&brief, &small}) {
      (*flight)(wait(ts, 1, kMain, "nap"));
      flight->tick(ts + 1);
    }
    ASSERT_LE(small.recorder.window_bytes(), 100'000U);
    ASSERT_LE(brief.recorder.window_bytes(), 300'000U);
  }
  for (Flight* flight : {&brief, &small}) {
    (*flight)(totals(kMain, 0, 20'000));
    flight->finish(20'000);
    // What it claims to cover, it has.
    EXPECT_THAT(flight->rows(0, "SELECT sum(weight) FROM waits"),
                ElementsAre(std::to_string(flight->saved.at(0).duration)));
  }
  EXPECT_EQ(brief.saved.at(0).duration, kSecond);
  EXPECT_FALSE(brief.saved.at(0).shortened);
  EXPECT_GT(small.saved.at(0).duration, 100 * kMs);
  EXPECT_TRUE(small.saved.at(0).shortened);
}

TEST(Window, OfATraceHasWhatWasOpenAtEitherEdge) {
  Flight flight({.last = kSecond}, true);
  const std::uint64_t first_cpu = 1;
  flight.trace(0, trace::Found{kMain, State::running, 0});
  flight.trace(0, trace::Found{kWorker, State::runnable, 0});
  flight.trace(0, trace::Affinity{kMain, {&first_cpu, 1}});
  flight.trace(5, trace::SyscallEnter{.tid = kMain, .number = SYS_getpid});
  flight.trace(6, trace::SyscallExit{kMain, 1});
  flight.trace(10, trace::SyscallEnter{.tid = kMain, .number = SYS_futex, .arguments = {64, 0, 7}});
  flight.trace(20, trace::Switch{kMain, kWorker, State::sleeping});
  for (const Nanos ts : {1000, 2000, 3000, 4000}) flight.tick(ts);
  flight.trace(4300,
               trace::SyscallEnter{.tid = kWorker, .number = SYS_futex, .arguments = {64, 1, 1}});
  flight.trace(4310, trace::Wakeup{kMain, kWorker});
  flight.trace(4320, trace::SyscallExit{kWorker, 1});
  flight.trace(4400, trace::SyscallEnter{.tid = kWorker, .number = SYS_read, .arguments = {3}});
  flight.trace(4410, trace::Switch{kWorker, kMain, State::sleeping});
  flight.trace(4420, trace::SyscallExit{kMain, 0});
  flight.tick(4500);
  flight.trace(4600, trace::Switch{kMain, trace::kIdle, State::blocked});
  flight.open = {wait(4410, 0, kWorker, "pipe_read", SYS_read)};
  flight.recorder.request_save("SIGUSR1");
  ASSERT_TRUE(flight.saves_at(5000));

  EXPECT_THAT(flight.rows(0, kTotals),
              ElementsAre("main blocked 400", "main runnable 100", "main running 190",
                          "main sleeping 310", "worker running 410", "worker sleeping 590"));
  EXPECT_THAT(
      flight.rows(0,
                  "SELECT ts / 1e6, dur / 1e6, name, args[:3], ret, clipped, "
                  "stack_id IS NOT NULL FROM syscalls ORDER BY ts"),
      ElementsAre("0 420 futex [64, 0, 7] 0 true false", "300 20 futex [64, 1, 1] 1 false false",
                  "400 600 read [3, 0, 0] NULL true true"));
  EXPECT_THAT(flight.rows(0, "SELECT name FROM syscall_names ORDER BY 1"),
              ElementsAre("futex", "read"));
  EXPECT_THAT(flight.rows(0,
                          "SELECT ts / 1e6, run_ts / 1e6, wait_ts, locks.address "
                          "FROM futex_wakes JOIN locks USING (lock_id)"),
              ElementsAre("310 410 0 64"));
  EXPECT_THAT(flight.rows(0, "SELECT ts / 1e6, dur / 1e6, busy_cpus FROM cpu_busy ORDER BY ts"),
              ElementsAre("0 600 1", "600 400 0"));
  EXPECT_THAT(flight.rows(0, "SELECT ts / 1e6, dur / 1e6 FROM idle_gaps"), ElementsAre("600 400"));
  EXPECT_THAT(flight.rows(0, "SELECT ts, cpus FROM affinities"), ElementsAre("0 [0]"));

  flight.trace(5100, trace::Switch{trace::kIdle, kWorker});
  flight.trace(5200, trace::SyscallExit{kWorker, 1});
  flight.finish(5400);
  EXPECT_THAT(
      flight.rows(1, "SELECT ts, dur / 1e6, args[1], ret FROM syscalls WHERE name = 'read'"),
      ElementsAre("0 800 3 1"));
}

TEST(Window, AFailedSaveDoesNotEndTheRecording) {
  Flight flight({.last = kSecond, .remedy = "clear the way"});
  flight.dir.write("w.dwell/in the way", "");
  flight.recorder.request_save("SIGUSR1");
  testing::internal::CaptureStderr();
  flight.tick(100);
  EXPECT_THROW(flight.finish(200), Error);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("try: clear the way"));
  EXPECT_THAT(flight.rows(0, kReason), ElementsAre("exit"));
}

constexpr FlightOptions kTriggered{.last = 10 * kSecond, .trigger = 200 * kMs};

TEST(Trigger, IgnoresShortWaitsAndWaitsForWork) {
  Flight flight(kTriggered);
  flight(wait(0, 199, kMain, "short"));
  flight(wait(200, 900, kMain, "events", SYS_epoll_wait));
  flight(wait(1200, 900, kMain, "children", SYS_wait4));
  // Only its arguments show that this is pthread_join.
  Wait join = wait(2200, 0, kMain, "join");
  join.stack.registers.set(Reg::si, 0x109);
  join.stack.registers.set(Reg::dx, raw(kWorker));
  flight.open = {join, wait(0, 0, kWorker, "clients", SYS_accept4)};
  flight.tick(3000);
  flight.finish(3000);
  ASSERT_EQ(flight.saved.size(), 1U);
  EXPECT_THAT(flight.rows(0, kReason), ElementsAre("exit"));
}

TEST(Trigger, AWaitThatHasEndedSavesItsWindowHoweverLate) {
  Flight flight({.last = kSecond, .trigger = 200 * kMs});
  flight(wait(2000, 200, kWorker, "slow"));
  flight(wait(2600, 150, kMain, "later"));
  flight.open_totals = {totals(kMain, 8850, 150), totals(kWorker, 8800, 200)};
  flight.tick(2750);
  ASSERT_TRUE(flight.saves_at(9000));
  EXPECT_THAT(flight.saved[0].because, HasSubstr("worker (tid 5000002) waited for 200 ms"));
  EXPECT_THAT(flight.rows(0, "SELECT ts / 1e6, dur / 1e6, ended FROM waits ORDER BY ts"),
              ElementsAre("300 200 true", "900 100 false"));
  EXPECT_THAT(flight.rows(0, "FROM meta WHERE key LIKE 'trigger_t%' ORDER BY key"),
              ElementsAre("trigger_thread_id 2", "trigger_ts 300000000"));
}

TEST(Trigger, ADeadlockSavesOnce) {
  Flight flight(kTriggered);
  flight.open = {wait(100, 0, kMain, "left"), wait(250, 0, kWorker, "right")};
  ASSERT_TRUE(flight.saves_at(300));
  for (Nanos ts = 400; ts < 5000; ts += 100) flight.tick(ts);
  flight(wait(100, 4900, kMain, "left"));
  flight.finish(5000);
  ASSERT_EQ(flight.saved.size(), 2U);
  EXPECT_THAT(flight.rows(0, kReason), ElementsAre("trigger"));
  EXPECT_THAT(
      flight.rows(0,
                  "SELECT frames[-1], ended FROM waits JOIN stacks USING (stack_id) ORDER BY ts"),
      ElementsAre("left_[k] false", "right_[k] false"));
  EXPECT_THAT(flight.rows(1, kReason), ElementsAre("exit"));
}

TEST(Trigger, AStackRestsButAHangThereOutlastsTheRest) {
  Flight flight(kTriggered);
  flight(wait(0, 300, kMain, "lock"));
  ASSERT_TRUE(flight.saves_at(300));
  for (Nanos ts = 1000; ts < 8000; ts += 1000) {
    flight(wait(ts, 300, kMain, "lock"));
    flight.tick(ts + 300);
  }
  flight.open = {wait(8000, 0, kMain, "lock")};
  flight.tick(9000);
  ASSERT_TRUE(flight.saves_at(10'300));
  EXPECT_THAT(flight.saved[1].because, HasSubstr("had been waiting"));

  flight.open.clear();
  flight(wait(25'000, 300, kWorker, "lock"));  // The second rest is twice as long.
  flight.finish(26'000);
  ASSERT_EQ(flight.saved.size(), 3U);
  EXPECT_THAT(flight.rows(2, kReason), ElementsAre("exit"));
}

TEST(Trigger, TurnsOffAtItsLimit) {
  Flight flight({.last = kSecond, .trigger = 200 * kMs, .most_triggers = 1});
  flight(wait(0, 300, kMain, "first"));
  ASSERT_TRUE(flight.saves_at(300));
  flight(wait(5000, 300, kMain, "second"));
  flight.finish(5300);
  ASSERT_EQ(flight.saved.size(), 2U);
  EXPECT_THAT(flight.rows(1, kReason), ElementsAre("exit"));
}

TEST(Trigger, AStallJustBeforeTheEndNamesTheLastSave) {
  Flight flight(kTriggered);
  Wait blocked = wait(0, 300, kMain, "events", SYS_epoll_wait);
  blocked.state = State::blocked;
  flight(blocked);
  flight.finish(300);
  ASSERT_EQ(flight.saved.size(), 1U);
  EXPECT_THAT(flight.rows(0, kReason), ElementsAre("trigger"));
}

}  // namespace
}  // namespace dwell::test
