// Loads under which a recorder's own cost shows.
#include <atomic>
#include <deque>

#include "workloads/workload.h"

namespace workload {

DWELL_NAMED void ping(const Pipe& there, const Pipe& back, std::int64_t rounds) {
  const Timed timed(__func__);
  for (std::int64_t round = 0; round < rounds; ++round) {
    there.send();
    back.receive();
  }
}

DWELL_NAMED void pong(const Pipe& there, const Pipe& back, std::int64_t rounds) {
  const Timed timed(__func__);
  for (std::int64_t round = 0; round < rounds; ++round) {
    there.receive();
    back.send();
  }
}

// On one CPU a round is two context switches, and no time goes to waking an idle CPU.
DWELL_WORKLOAD(pingpong, "[ROUNDS]") {
  const std::int64_t rounds = number(arguments, 0, 100'000);
  pin_to_one_cpu();
  const Pipe there;
  const Pipe back;
  const Thread other("pong", [&] { pong(there, back, rounds); });
  const Nanos start = now();
  ping(there, back, rounds);
  add_figure("ns_per_switch", (now() - start + rounds) / (2 * rounds));
}

DWELL_NAMED void stay_idle(const Pipe& end) {
  const Timed timed(__func__);
  end.receive();
}

DWELL_NAMED void stay_busy(Nanos duration) {
  const Timed timed(__func__);
  spin_for(duration);
}

DWELL_WORKLOAD(idle_and_busy, "[SECONDS [IDLE_THREADS]]") {
  const Nanos duration = number(arguments, 0, 5) * kSecond;
  const std::int64_t idle_count = number(arguments, 1, 500);
  const Pipe end;
  std::deque<Thread> idle;
  for (std::int64_t i = 0; i < idle_count; ++i) idle.emplace_back("idle", [&] { stay_idle(end); });
  say_ready();
  {
    const Thread first("busy", [&] { stay_busy(duration); });
    const Thread second("busy", [&] { stay_busy(duration); });
  }
  for (std::int64_t i = 0; i < idle_count; ++i) end.send();
}

DWELL_NAMED void chatter(const std::atomic<bool>& done) {
  const Timed timed(__func__);
  while (!done) sleep_for(5 * kMillisecond);
}

DWELL_NAMED void rare_stall() {
  const Timed timed(__func__);
  sleep_for(100 * kMillisecond);
}

// Twenty threads wait 4,000 times a second between them, which costs little CPU time.
DWELL_WORKLOAD(stalls_in_chatter, "") {
  std::atomic<bool> done = false;
  std::deque<Thread> threads;
  for (int i = 0; i < 20; ++i) threads.emplace_back("chatter", [&] { chatter(done); });
  sleep_for(1500 * kMillisecond);
  for (int i = 0; i < 5; ++i) rare_stall();
  done = true;
}

}  // namespace workload
