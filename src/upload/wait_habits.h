// Tells a stall from a lull at the stacks where both look alike: in a poll or on a condition. A
// client's waits there are many and short; an idle thread's are long. Its memory is bounded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "base/time.h"

namespace dwell::upload {

// Give it each wait once, roughly in the order of their ends. `stack` is any number that stands
// for one.
class WaitHabits {
 public:
  static constexpr std::size_t kMostStacks = 16'384;
  // A stack that is_idle() has no stall for at least this long.
  static constexpr Nanos kLongMemory = 15 * (60 * kSecond);

  // With a margin, so that a time-out near the threshold does not pass for an answer.
  static bool is_short(Nanos slept, Nanos keep_over) { return slept < keep_over / 2; }

  // Not for a wait that the start or the end of the recording has cut short. `count` is the number
  // of waits that this one stands for.
  void add_short(std::uint64_t stack, Nanos ts, double count);
  // Returns whether it is a stall: it follows many short waits, and only a few long ones.
  bool add_long(std::uint64_t stack, Nanos ts, Nanos dur);
  // Whether long waits are its firm habit.
  bool is_idle(std::uint64_t stack, Nanos now) const;

  std::size_t size() const { return habits_.size(); }

 private:
  struct FadingCount {
    double at(Nanos now, Nanos half_life) const;
    void add(double more, Nanos now, Nanos half_life);

    double count = 0;
    Nanos last = 0;
  };
  struct Habit {
    FadingCount shorts;
    FadingCount longs;
    Nanos busy_since = 0;  // When the short ones became many.
  };

  Habit& habit_of(std::uint64_t stack);

  std::unordered_map<std::uint64_t, Habit> habits_;
};

}  // namespace dwell::upload
