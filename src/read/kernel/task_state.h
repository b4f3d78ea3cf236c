// What sched_switch's prev_state means, which depends on the kernel and the tracer that wrote it.
//
//   value  up to 4.13   reported, since 4.14   LTTng's raw bits since 4.14
//   1, 2   S, D         S, D                   S, D
//   4, 8   stopped      stopped                stopped
//   16, 32 dead         dead                   dead
//   64     dead         parked                 parked
//   128    (wakekill)   idle                   dead
//   256    waking       preempted              (wakekill)
//   512    parked; before 3.9 preempted        waking
//   1026   idle, since 4.2                     idle
//
// A raw value of 1024 or more without a low bit is the mark of preemption, which moved up with each
// new flag. From 4.14 until a fix in 4.20, the reported value was one bit too high, and so were the
// letters printed for it: a running task showed as S, and a sleeping one as D.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/state.h"

namespace dwell::timeline {

struct Departure {
  std::optional<State> state;  // Unset if the task is dead.
  bool may_sleep = false;      // Preempted, or an idle kernel thread.
};

class TaskStates {
 public:
  void set_release(std::string_view release);

  // What the file's other values show of the encoding is remembered. The idle task shows most,
  // since it never sleeps.
  Departure of_bits(std::int64_t bits, bool is_idle_task, bool exiting);
  Departure of_letters(std::string_view letters, bool is_idle_task, bool exiting);

 private:
  Departure of_high_bit(std::int64_t bits, bool exiting) const;

  std::optional<int> version_;  // 414 for 4.14.
  bool raw_ = false;
  bool shifted_ = false;
};

}  // namespace dwell::timeline
