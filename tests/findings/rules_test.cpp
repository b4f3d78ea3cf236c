// Each finding as recording, query, answer, beside what looks like it and is none.
#include "findings/dig.h"
#include "reading/reading_fixture.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Wait = RecordingBuilder::WaitOptions;

class Findings : public ReadingTest {
 protected:
  // A line for each: name, milliseconds lost, summary and command.
  std::string of(const RecordingBuilder& builder, const Words& filters = {}) {
    given(builder);
    const std::string query =
        "SELECT concat_ws(' | ', name, round(ns / 1e6)::INT, summary, "
        "array_to_string(command, ' ')) AS line FROM findings";
    const std::string text =
        output(Words{"sql", "recording.dwell", "--format", "tsv", query} + filters);
    return text.substr(sizeof "line");
  }

  std::string command(const Words& arguments = {}) {
    return first_command(output(Words{"report", "--format", "json"} + arguments));
  }
};

// Threads 2 and 3 each wait that long of their second, while thread 1 holds the lock.
RecordingBuilder contended(Nanos waited, const std::string& how = "pthread_mutex_lock") {
  RecordingBuilder builder;
  builder.thread(1, "holder").wait(1, 0, kSecond, "main;read", {.syscall = "read"});
  for (const int tid : {2, 3}) {
    builder.thread(tid, "clerk " + std::to_string(tid), 1)
        .wait(tid, 0, waited, "serve;" + how, {.syscall = "futex", .lock = 0x40, .waker_tid = 1})
        .wait(tid, waited, kSecond - waited, "serve;read", {.syscall = "read"});
  }
  return builder;
}

TEST_F(Findings, AHotLock) {
  EXPECT_EQ(of(contended(600 * kMs)),
            "hot_lock | 1200 | 2 threads waited for the lock at 0x40, 60% of their active time | "
            "locks\n");
  EXPECT_EQ(of(contended(150 * kMs)), "");
  EXPECT_EQ(of(contended(600 * kMs, "pthread_cond_wait")), "");
}

TEST_F(Findings, ARowLockOfPostgreSqlIsToldFromItsWaitsForClients) {
  const std::string sleep = ";WaitLatch;WaitEventSetWait;epoll_wait";
  RecordingBuilder builder;
  for (const int tid : {1, 2}) {
    builder
        .wait(tid, 0, 600 * kMs, "main;XactLockTableWait;LockAcquireExtended;ProcSleep" + sleep,
              {.syscall = "epoll_wait"})
        .wait(tid, 600 * kMs, 400 * kMs, "main;secure_read" + sleep, {.syscall = "epoll_wait"});
  }
  EXPECT_THAT(of(builder), HasSubstr("hot_lock | 1200 | 2 threads waited for a row lock,"));
  EXPECT_THAT(output({"report", "--brief"}), AllOf(HasSubstr("Hot lock in XactLockTableWait"),
                                                   HasSubstr("secure_read → WaitLatch")));
}

RecordingBuilder held_back(Nanos queued, State state) {
  RecordingBuilder builder;
  builder.sample(1, 0, kSecond - queued, "main").sample(1, kSecond - queued, queued, "main", state);
  return builder;
}

TEST_F(Findings, CpuStarvation) {
  EXPECT_EQ(of(held_back(400 * kMs, State::runnable)),
            "cpu_starvation | 400 | threads that were ready to run had no CPU 40% of the time | "
            "latency --of runqueue\n");
  EXPECT_THAT(of(held_back(400 * kMs, State::runnable).meta("backend", "perf")),
              HasSubstr("without root) | report --state runnable\n"));
  EXPECT_THAT(of(held_back(800 * kMs, State::runnable)),
              HasSubstr("80% of the time, though they used only 0.20 CPUs |"));
  EXPECT_EQ(of(held_back(300 * kMs, State::runnable)), "");
}

TEST_F(Findings, Throttling) {
  EXPECT_EQ(of(held_back(250 * kMs, State::throttled)),
            "throttling | 250 | a cgroup's CPU limit held ready threads back 25% of the time | "
            "report --state throttled\n");
  EXPECT_EQ(of(held_back(90 * kMs, State::throttled)), "");
}

// Ten rounds of 100 ms. Two workers are busy for `job` of each, and thread 1 waits 80 ms.
RecordingBuilder pool(Nanos job, const std::string& client) {
  RecordingBuilder builder;
  builder.thread(1, "app").thread(2, "pool-1", 1).thread(3, "pool-2", 1);
  for (int round = 0; round < 10; ++round) {
    const Nanos ts = round * 100 * kMs;
    for (const int tid : {2, 3}) {
      builder.wait(tid, ts, job, "work;recv", {.syscall = "recvfrom"})
          .wait(tid, ts + job, 100 * kMs - job, "work;take;pthread_cond_wait",
                {.syscall = "futex", .lock = 8});
    }
    builder.sample(1, ts, 20 * kMs, "main")
        .wait(1, ts + 20 * kMs, 80 * kMs, client + ";pthread_cond_wait",
              {.syscall = "futex", .lock = 16, .waker_tid = 2 + round % 2});
  }
  return builder;
}

TEST_F(Findings, ASaturatedPool) {
  EXPECT_EQ(of(pool(95 * kMs, "main;Pool::submit")),
            "saturated_pool | 800 | 2 workers were 95% busy while 1 thread waited for them | "
            "why --tid 1\n");
  EXPECT_THAT(of(pool(95 * kMs, "main;queue_push").meta("backend", "proc")),
              HasSubstr("| report --tid 2,3\n"));
  EXPECT_EQ(of(pool(60 * kMs, "main;Pool::submit")), "");
}

TEST_F(Findings, APoolsClientIsOneThatWakesIt) {
  RecordingBuilder builder = pool(95 * kMs, "main;output_loop");
  EXPECT_EQ(of(builder), "");
  builder.wait(2, kSecond, kMs, "work;take;pthread_cond_wait",
               {.syscall = "futex", .lock = 8, .waker_tid = 1});
  EXPECT_THAT(of(builder), HasSubstr("saturated_pool | 800 |"));
}

RecordingBuilder syncing(Nanos waited) {
  RecordingBuilder builder;
  builder.sample(1, 0, kSecond - waited, "main")
      .wait(1, kSecond - waited, waited, "main;commit",
            {.state = State::iowait, .syscall = "fdatasync"});
  return builder;
}

TEST_F(Findings, SlowFsync) {
  EXPECT_EQ(of(syncing(700 * kMs)),
            "slow_fsync | 700 | 1 thread waited for fdatasync, 70% of its active time | "
            "syscalls\n");
  EXPECT_EQ(of(syncing(150 * kMs)), "");
}

TEST_F(Findings, TheQueueAfterAWaitIsStarvation) {
  const Wait queued{.state = State::iowait, .runqueue_ns = 900 * kMs, .syscall = "fsync"};
  EXPECT_THAT(of(RecordingBuilder().wait(1, 0, kSecond, "main", queued)),
              AllOf(HasSubstr("cpu_starvation | 900 |"), HasSubstr("slow_fsync | 100 |")));
}

TEST_F(Findings, StarvationNeitherHidesNorInventsASlowFsync) {
  const auto starved = [](Nanos waited) {
    return syncing(waited).sample(1, kSecond, 9 * kSecond, "main", State::runnable);
  };
  EXPECT_THAT(of(starved(700 * kMs)), HasSubstr("slow_fsync | 700 |"));
  EXPECT_THAT(of(starved(150 * kMs)), Not(HasSubstr("fsync")));
}

// One sampled sleep stands for a second of them.
RecordingBuilder sleeping(int tid, Nanos each) {
  RecordingBuilder builder;
  builder.thread(tid, "app", 1)
      .wait(tid, 0, each, "main;await;nanosleep",
            {.weight = kSecond, .syscall = "clock_nanosleep"});
  return builder;
}

TEST_F(Findings, SleepPolling) {
  EXPECT_EQ(of(sleeping(1, 500 * kMicrosecond)),
            "sleep_polling | 1000 | 1 thread slept 2,000 times for 0.5 ms, and did little in "
            "between | report --tid 1 --state sleeping\n");
  EXPECT_EQ(of(sleeping(1, 100 * kMs)), "");
  EXPECT_EQ(of(sleeping(1, 10 * kMs).sample(1, 0, 500 * kMs, "main;draw_frame")), "");
}

TEST_F(Findings, ATickerPollsOnlyIfItIsWaitedFor) {
  RecordingBuilder builder = sleeping(2, 10 * kMs);
  EXPECT_EQ(of(builder), "");
  builder.wait(1, 0, kSecond, "main;pthread_join", {.syscall = "futex", .waker_tid = 2});
  EXPECT_THAT(of(builder), HasSubstr("sleep_polling | 1000 |"));
}

RecordingBuilder phased(Nanos serial) {
  RecordingBuilder builder;
  builder.thread(1, "app").sample(1, 0, serial, "main;load");
  builder.wait(1, serial, kSecond - serial, "main;pthread_join", {.syscall = "futex"});
  for (const int tid : {2, 3, 4, 5}) builder.sample(tid, serial, kSecond - serial, "solve");
  return builder;
}

TEST_F(Findings, ASerialPhase) {
  EXPECT_EQ(
      of(phased(600 * kMs)),
      "serial_phase | 1800 | one thread (app) ran alone for 60% of the time, though the rest has "
      "work for 4 CPUs | report --from 0ms --to 600ms\n");
  EXPECT_THAT(output({"report"}), HasSubstr("1.80 s  Serial phase in load\n"));
  EXPECT_EQ(of(phased(200 * kMs)), "");
  EXPECT_EQ(of(phased(kSecond)), "");
  EXPECT_THAT(of(phased(0).sample(1, kSecond, kSecond, "main", State::runnable)),
              Not(HasSubstr("serial")));
}

TEST_F(Findings, ASerialPhaseGoesByTheFunctionWithTheMostTime) {
  RecordingBuilder builder;
  for (int i = 0; i < 4; ++i) {
    builder.sample(1, i * 100 * kMs, 100 * kMs, "main;load@" + std::to_string(10 + i));
  }
  builder.sample(1, 400 * kMs, 150 * kMs, "main;load;checksum");
  for (const int tid : {1, 2}) builder.sample(tid, 550 * kMs, 450 * kMs, "solve");
  given(builder);
  EXPECT_THAT(output({"report"}), HasSubstr("550 ms  Serial phase in load\n"));
}

TEST_F(Findings, StarvationDoesNotHideASerialPhase) {
  // Each thread gets 2 ms in every 10: the first alone for 600 ms, and then both.
  RecordingBuilder builder;
  for (Nanos ts = 0; ts < kSecond; ts += 10 * kMs) {
    const bool alone = ts < 600 * kMs;
    for (int tid = 1; tid <= (alone ? 1 : 2); ++tid) {
      builder.sample(tid, ts, 2 * kMs, alone ? "load" : "solve")
          .sample(tid, ts + 2 * kMs, 8 * kMs, alone ? "load" : "solve", State::runnable);
    }
  }
  EXPECT_THAT(of(builder),
              AllOf(HasSubstr("cpu_starvation | 1120 |"),
                    HasSubstr("serial_phase | 120 | one thread (t1) ran alone for 60%")));
}

TEST_F(Findings, AHealthyOrBriefProgramShowsNone) {
  for (const RecordingBuilder& builder :
       {phased(0), RecordingBuilder().sample(1, 0, 40 * kMs, "main", State::runnable)}) {
    given(builder);
    EXPECT_THAT(output({"report"}), Not(HasSubstr("Findings")));
    EXPECT_THAT(output({"report", "--format", "json"}), HasSubstr(R"("findings":[],)"));
  }
}

TEST_F(Findings, TheGreatestLossComesFirst) {
  RecordingBuilder builder = contended(400 * kMs);
  builder.sample(4, 0, 900 * kMs, "batch", State::throttled)
      .wait(5, 0, 300 * kMs, "log", {.state = State::iowait, .syscall = "fsync"})
      .sample(6, 0, 700 * kMs, "batch", State::runnable);
  given(builder);
  EXPECT_THAT(output({"report", "--brief"}, {"COLUMNS=80"}), HasSubstr(R"(
Findings (by thread time lost; 1 more in --format json)
          900 ms  Throttling
                  a cgroup's CPU limit held ready threads back 100% of the time
                  dwell report --state throttled
          800 ms  Hot lock in serve
                  2 threads waited for the lock at 0x40, 40% of their active
                    time
                  dwell locks
          700 ms  CPU starvation
)"));
  EXPECT_THAT(output({"report", "--format", "json"}),
              AllOf(HasSubstr(R"("findings":[{"name":"throttling","ns":900000000,)"),
                    HasSubstr(R"("function":"log","command":"dwell syscalls")"),
                    HasSubstr(R"("title":"CPU starvation")")));
}

TEST_F(Findings, ObeyTheFilters) {
  const RecordingBuilder builder = contended(600 * kMs);
  EXPECT_THAT(of(builder, {"--tid", "2", "--to", "300ms"}),
              HasSubstr("hot_lock | 300 | 1 thread waited for the lock at 0x40, 100% of its"));
  EXPECT_EQ(of(builder, {"--from", "600ms"}), "");
  EXPECT_EQ(of(builder, {"--thread", "holder"}), "");
  EXPECT_EQ(of(builder, {"--min-wait", "700ms"}), "");
  EXPECT_EQ(of(builder, {"--state", "sleeping"}), "");
}

TEST_F(Findings, TheCommandKeepsTheFileAndTheFilters) {
  phased(600 * kMs).write(dir_ / "my run.dwell");
  const std::string line = command({"my run.dwell", "--from", "100ms", "--thread", "app|t[2-5]"});
  EXPECT_EQ(line, "dwell report 'my run.dwell' --from 0ms --to 600ms --thread 'app|t[2-5]'");
  const Outcome outcome = paste(line, dir_.path());
  EXPECT_THAT(outcome.out, HasSubstr("600 ms  load")) << outcome;
}

}  // namespace
}  // namespace dwell::test
