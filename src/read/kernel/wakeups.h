// Who or what ended a sleep. sched_waking comes in the waker's context, and sched_wakeup, which is
// all that kernels before 4.3 have, often on the CPU of the thread that wakes. A wake counts once.
#pragma once

#include <optional>

#include "read/kernel/interrupts.h"
#include "read/kernel/scheduler.h"
#include "read/kernel/system_calls.h"

namespace dwell::timeline {

// A hit, and the task that had the CPU.
struct Scene {
  Moment at;
  Task* task = nullptr;
  bool idle = false;
  std::optional<bool> in_interrupt;
  const HitFields& fields;
  const RawStack* stack = nullptr;
};

class Wakeups {
 public:
  Wakeups(Outlet& outlet, Accounts& accounts, Roster& roster, Scheduler& scheduler,
          Interrupts& interrupts, const SystemCalls& calls)
      : outlet_(outlet),
        accounts_(accounts),
        roster_(roster),
        scheduler_(scheduler),
        interrupts_(interrupts),
        calls_(calls) {}

  void woke(const Scene& scene, Role role);
  void migrated(const Scene& scene);
  void waited_for_io(const Scene& scene);

 private:
  Task* subject_of(const Scene& scene);
  WakerKind cause_of(const Scene& scene, const Task& woken);
  void wake(const Scene& scene, Task& woken, std::uint32_t cpu);
  void arrive(Nanos ts, Task& woken, std::uint32_t cpu);

  Outlet& outlet_;
  Accounts& accounts_;
  Roster& roster_;
  Scheduler& scheduler_;
  Interrupts& interrupts_;
  const SystemCalls& calls_;
  bool sees_waking_ = false;
};

}  // namespace dwell::timeline
