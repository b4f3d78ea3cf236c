// Follows which task has each CPU, and judges what became of a thread where a switch is missing.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "read/kernel/accounts.h"
#include "read/kernel/roster.h"
#include "read/kernel/task_state.h"

namespace dwell::timeline {

struct Moment {
  Nanos ts = 0;
  std::uint32_t cpu = trace::kNoCpu;
};

// kNoCpu for a number that no CPU can have.
inline std::uint32_t as_cpu(std::optional<std::int64_t> number) {
  constexpr std::int64_t kMostCpus = 8192;  // The kernel's own limit.
  return number && *number >= 0 && *number < kMostCpus ? static_cast<std::uint32_t>(*number)
                                                       : trace::kNoCpu;
}

// From the tracepoint of a switch until the next task runs.
inline constexpr Nanos kLongestSwitch = 50 * kMicrosecond;

// What an event of a thread that was thought to be off the CPU says of when it came back.
struct Comeback {
  bool just_now = false;  // It cannot have run for long.
  Nanos ran_for = 0;      // By the kernel's own count.
};

class Scheduler {
 public:
  Scheduler(Outlet& outlet, Accounts& accounts, Roster& roster)
      : outlet_(outlet), accounts_(accounts), roster_(roster) {}

  std::optional<Tid> occupant(std::uint32_t cpu);
  std::size_t cpus_seen() const;
  bool sees_idle() const { return left_idle_; }
  // The file follows some processes, and sees a switch only as one of their threads leaves.
  bool is_partial() const { return missed_switches_ > 0 && !left_idle_; }
  // A task's last events on a CPU come just after the switch that says that it has left.
  bool has_just_left(Moment at, Tid tid);

  // The task has this CPU. Null is the idle task.
  void seen(Moment at, Task* task, Comeback comeback = {});
  // `prev` has the CPU, and may be gone afterwards. `next` is unset if the file does not say.
  void switched(Moment at, Task* prev, const Departure& departure, SavedStack stack,
                std::optional<Tid> next, std::string_view next_name);
  void switched_in(Moment at, Task& task);

  // When a thread whose first event this is got its CPU.
  Nanos arrival_of(Moment at, Tid tid);
  // A thread that another's event names. Null if the file will have nothing more of it.
  Task* mentioned(Tid tid, const Roster::Birth& birth);

  void lost(Nanos ts, std::optional<std::uint32_t> cpu);
  // `sees_calls`: a thread that is still in a system call cannot have returned unseen.
  void finish(Nanos ts, bool sees_calls);

 private:
  struct OneCpu {
    std::optional<Tid> occupant;
    Tid last_leaver{};
    Nanos switched_at = 0;
    std::optional<Nanos> last_event;
    bool handed_over = false;
    bool has_stranger = false;  // The last switch was to a thread that was not followed then.
  };

  OneCpu& cpu_at(std::uint32_t cpu);
  void open_accounts();
  void take_cpu(Moment at, Tid tid);
  void resume(Moment at, Task& task, Comeback comeback);
  void vanished(Task& task);
  void lose_cpu(Nanos ts, std::uint32_t cpu, Nanos since);
  void finish(Task& task, Nanos ts, bool sees_calls);

  Outlet& outlet_;
  Accounts& accounts_;
  Roster& roster_;
  std::deque<OneCpu> cpus_;
  OneCpu nowhere_;
  bool left_idle_ = false;
  bool sees_switch_ins_ = false;
  std::uint64_t missed_switches_ = 0;
  std::uint64_t bounded_waits_ = 0;
  std::uint64_t doubts_ = 0;
};

}  // namespace dwell::timeline
