// Books each thread's time. Every stretch is booked once as a total, once as a span and once as a
// `wall` sample or a wait, so the three agree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "read/kernel/outlet.h"
#include "read/kernel/task.h"
#include "read/kernel/task_state.h"

namespace dwell::timeline {

class Accounts {
 public:
  explicit Accounts(Outlet& outlet) : outlet_(outlet) {}

  // Until a file shows a context switch, nothing says how its threads spent their time.
  bool is_open() const { return open_; }
  void open() { open_ = true; }

  // A running thread's stack, which takes the time since the one before.
  void sample(Task& task, Nanos ts, const RawStack& stack);
  void drop_samples(Task& task);
  void expect_no_switches() { may_open_ = false; }

  void leave_cpu(Task& task, Nanos ts, const Departure& departure, SavedStack stack);
  // The wait that it is in turns out to be of another kind.
  void relabel(Task& task, State state);
  void wake(Task& task, Wake wake, std::uint32_t target_cpu);
  void migrate(Task& task, Nanos ts, std::uint32_t cpu);
  void run(Task& task, Nanos ts, std::uint32_t cpu);

  // Its state is known up to `ts`, and not after.
  void lose(Task& task, Nanos ts, bool cuts_call);
  // Since its last event it may have been in any state. It keeps the stack that it left with.
  void doubt(Task& task, Nanos ts);
  // Its observed life ends. It was in its present state until then.
  void close(Task& task, Nanos ts, bool died);

 private:
  void change(Task& task, Nanos ts, State was, std::optional<State> state, bool cuts_call = false);
  State settle(Task& task, Nanos ts, bool ended);
  void settle_run(Task& task, Nanos ts);
  State settle_wait(Task& task, Nanos ts, bool ended, bool doubted = false);
  void give_out(Task& task, Nanos from, Nanos to, State state, const SavedStack& stack);

  Outlet& outlet_;
  bool open_ = false;
  bool may_open_ = true;
  std::size_t saved_bytes_ = 0;
};

}  // namespace dwell::timeline
