// Keeps a repeated read whose cost grows with the target to a share of our time.
#pragma once

#include <ctime>

#include "base/time.h"

namespace dwell::rootless {

inline Nanos thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

class CostLimit {
 public:
  // Whether enough time has passed for the last read to be within that percentage of a core.
  bool allows(Nanos now, int percent) const { return now - ended_ >= cost_ * 100 / percent; }

  // Lives as long as one read.
  class Meter {
   public:
    explicit Meter(CostLimit& limit) : limit_(limit) {}
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;
    ~Meter() {
      limit_.cost_ = thread_cpu_time() - began_;
      limit_.ended_ = monotonic_now();
    }

   private:
    CostLimit& limit_;
    Nanos began_ = thread_cpu_time();
  };

 private:
  Nanos cost_ = 0;
  Nanos ended_ = 0;
};

}  // namespace dwell::rootless
