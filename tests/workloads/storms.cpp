// More switches, processes or threads than a recorder can take stacks of.
#include <sys/wait.h>

#include <atomic>
#include <string_view>

#include "workloads/workload.h"

namespace workload {
namespace {

// Until both the count and the time are reached, so that it is a storm on any machine.
template <class Step>
std::int64_t repeat(std::int64_t least, Nanos duration, Step step) {
  const Nanos end = now() + duration;
  std::int64_t done = 0;
  for (; done < least || now() < end; ++done) step();
  return done;
}

}  // namespace

DWELL_NAMED void storm_of_switches(Nanos duration) {
  const Timed timed(__func__);
  pin_to_one_cpu();
  const Pipe there;
  const Pipe back;
  std::atomic<bool> over = false;
  const Thread echo("echo", [&] {
    for (there.receive(); !over; there.receive()) back.send();
  });
  repeat(2000, duration, [&] {
    there.send();
    back.receive();
  });
  over = true;
  there.send();
  add_figure("started", 1);
}

DWELL_NAMED void storm_of_forks(Nanos duration) {
  const Timed timed(__func__);
  add_figure("started", repeat(100, duration, [] { waitpid(start_child([] {}), nullptr, 0); }));
}

DWELL_NAMED void storm_of_threads(Nanos duration) {
  const Timed timed(__func__);
  add_figure("started", repeat(100, duration, [] { const Thread thread("brief", [] {}); }));
}

DWELL_NAMED void calm_after_storm() {
  const Timed timed(__func__);
  say("calm");
  wait_until_told();
}

// The figure "started" counts the threads besides the first.
DWELL_WORKLOAD(storm, "switches|forks|threads MILLISECONDS") {
  const std::string_view kind = arguments.empty() ? "" : arguments[0];
  const Nanos duration = number(arguments, 1, 500) * kMillisecond;
  if (kind == "switches") storm_of_switches(duration);
  if (kind == "forks") storm_of_forks(duration);
  if (kind == "threads") storm_of_threads(duration);
  calm_after_storm();
}

DWELL_NAMED void run_unwatched(Nanos duration) {
  const Timed timed(__func__);
  spin_for(duration);
}

DWELL_NAMED void run_watched() {
  const Timed timed(__func__);
  say("calm");
  while (!told()) spin_for(kMillisecond);
}

// Never waits, so the first stack after a pause is of other code than ran during it.
DWELL_WORKLOAD(change_of_work, "MILLISECONDS") {
  run_unwatched(number(arguments, 0, 500) * kMillisecond);
  run_watched();
}

}  // namespace workload
