// The ways in which ordinary programs spend time, one function for each.
#include <csignal>

#include "workloads/workload.h"

namespace workload {

DWELL_NAMED void cpu_work(Nanos duration) {
  const Timed timed(__func__);
  spin_for(duration);
}

DWELL_NAMED void long_sleeps(Nanos duration) {
  const Timed timed(__func__);
  for (int i = 0; i < 2; ++i) sleep_for(duration / 2);
}

DWELL_NAMED void slow_call() {
  const Timed timed(__func__);
  sleep_for(10 * kMillisecond);
}

DWELL_NAMED void five_calls() {
  const Timed timed(__func__);
  for (int i = 0; i < 5; ++i) slow_call();
}

DWELL_NAMED void short_sleeps(std::int64_t count) {
  const Timed timed(__func__);
  for (std::int64_t i = 0; i < count; ++i) sleep_for(50 * kMicrosecond);
}

extern "C" {
pthread_mutex_t contended_lock = PTHREAD_MUTEX_INITIALIZER;
}

DWELL_NAMED void hold_mutex(const Pipe& taken, Nanos duration) {
  const Timed timed(__func__);
  pthread_mutex_lock(&contended_lock);
  taken.send();
  sleep_for(duration);
  pthread_mutex_unlock(&contended_lock);
}

DWELL_NAMED void contended_mutex(Nanos duration) {
  const Timed timed(__func__);
  for (int i = 0; i < 4; ++i) {
    const Pipe taken;
    const Thread holder("holder", [&] { hold_mutex(taken, duration / 4); });
    taken.receive();
    pthread_mutex_lock(&contended_lock);
    pthread_mutex_unlock(&contended_lock);
  }
}

DWELL_NAMED void feed_pipe(const Pipe& pipe, Nanos pause) {
  const Timed timed(__func__);
  for (int i = 0; i < 10; ++i) {
    sleep_for(pause);
    pipe.send();
  }
}

DWELL_NAMED void read_pipe(Nanos duration) {
  const Timed timed(__func__);
  const Pipe pipe;
  const Thread feeder("feeder", [&] { feed_pipe(pipe, duration / 10); });
  for (int i = 0; i < 10; ++i) pipe.receive();
}

DWELL_NAMED void recurse(int frames, Nanos duration) {
  volatile char locals[128];
  locals[0] = 0;
  if (frames > 1) {
    recurse(frames - 1, duration);
  } else {
    spin_for(duration / 2);
    sleep_for(duration / 2);
  }
  locals[1] = locals[0];
}

DWELL_NAMED void deep_recursion(Nanos duration) {
  const Timed timed(__func__);
  recurse(180, duration);
}

DWELL_NAMED void sleeping_handler(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const Timed timed(__func__);
  sleep_for(info->si_value.sival_int * kMillisecond);
}

DWELL_NAMED void take_signal(Nanos duration) {
  const Timed timed(__func__);
  struct sigaction action {};
  action.sa_sigaction = sleeping_handler;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGUSR2, &action, nullptr);
  pthread_sigqueue(pthread_self(), SIGUSR2,
                   {.sival_int = static_cast<int>(duration / kMillisecond)});
}

DWELL_WORKLOAD(everyday, "[MILLISECONDS_EACH [SHORT_SLEEPS]]") {
  const Nanos each = number(arguments, 0, 200) * kMillisecond;
  cpu_work(each);
  long_sleeps(each);
  five_calls();
  short_sleeps(number(arguments, 1, 5000));
  contended_mutex(each);
  read_pipe(each);
  deep_recursion(each);
  take_signal(each);
}

// Most of the waits are short, and much of the time is not.
DWELL_WORKLOAD(mixed_waits, "") {
  short_sleeps(1000);
  five_calls();
}

DWELL_WORKLOAD(short_sleeps, "[COUNT]") { short_sleeps(number(arguments, 0, 5000)); }

DWELL_WORKLOAD(spin, "[MILLISECONDS]") { cpu_work(number(arguments, 0, 200) * kMillisecond); }

DWELL_WORKLOAD(sleep, "[MILLISECONDS]") { long_sleeps(number(arguments, 0, 200) * kMillisecond); }

DWELL_NAMED void hang() {
  const Timed timed(__func__);
  wait_until_told();
}

DWELL_WORKLOAD(hang, "") {
  say_ready();
  hang();
}

}  // namespace workload
