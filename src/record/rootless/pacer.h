// Decides when to poll.
#pragma once

#include "record/rootless/books.h"

namespace dwell::rootless {

class Pacer {
 public:
  // Call on the thread that will poll, after the command has been forked.
  Pacer(Books& books, Nanos period);

  // Sleeps until the next poll is due. False if `deadline` or a signal comes first.
  bool wait(Nanos deadline);
  // Puts off the next poll, if need be, so that polls like this one take a quarter of our time.
  void rest_after(Nanos cpu_time);
  // True about twice a second.
  bool report_due(Nanos now);

 private:
  Books& books_;
  Nanos period_;
  Nanos next_poll_ = 0;
  Nanos next_report_ = monotonic_now() + kSecond / 2;
};

}  // namespace dwell::rootless
