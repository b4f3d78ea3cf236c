#include "record/rootless/pacer.h"

#include <sys/prctl.h>

#include <algorithm>
#include <ctime>

namespace dwell::rootless {

Pacer::Pacer(Books& books, Nanos period) : books_(books), period_(period) {
  // With slack, our timer would fire together with the target's, just as its sleeps end.
  prctl(PR_SET_TIMERSLACK, 1);
}

bool Pacer::wait(Nanos deadline) {
  const Nanos until = std::min(next_poll_, deadline);
  const timespec time{.tv_sec = until / kSecond, .tv_nsec = until % kSecond};
  if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr) != 0) return false;
  if (next_poll_ > deadline) return false;
  // Jitter keeps the polls from falling in step with a periodic target.
  const Nanos now = monotonic_now();
  next_poll_ = now + period_ / 2 + books_.random_below(period_);
  books_.adjust_period(now);
  return true;
}

void Pacer::rest_after(Nanos cpu_time) {
  // One slow poll, as when a library's unwind tables are read, should not leave a long gap.
  const Nanos rest = cpu_time < 2 * period_ ? 3 * cpu_time : period_;
  next_poll_ = std::max(next_poll_, monotonic_now() + rest);
}

bool Pacer::report_due(Nanos now) {
  if (now < next_report_) return false;
  // With a commit each second, a killed recorder then loses less than two.
  next_report_ = now + kSecond / 2;
  return true;
}

}  // namespace dwell::rootless
