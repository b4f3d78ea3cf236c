// A wake-up that finds its thread awake, followed by a wait that never ends.
#include <sys/prctl.h>

#include "workloads/workload.h"

namespace workload {

DWELL_NAMED void hang_after_near_miss() {
  const Timed timed(__func__);
  say("hanging");
  wait_until_told();
}

// Without slack, a timer this short fires before the thread has left the CPU.
DWELL_WORKLOAD(near_miss, "") {
  require(prctl(PR_SET_TIMERSLACK, 1) == 0, "prctl");
  for (int i = 0; i < 20; ++i) sleep_for(1);
  hang_after_near_miss();
}

}  // namespace workload
