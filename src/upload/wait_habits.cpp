#include "upload/wait_habits.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace dwell::upload {
namespace {

constexpr Nanos kShortMemory = 30 * kSecond;
constexpr double kManyShort = 100;
// One very short wait that happened to be sampled stands for thousands, and proves little.
constexpr double kMostFromOneSample = 40;
// Between whole numbers, so that three in a row are a habit although they have faded a little.
constexpr double kFewLong = 2.5;
// So that a night of idleness is forgotten within the hour.
constexpr double kMostLong = 4 * kFewLong;

}  // namespace

double WaitHabits::FadingCount::at(Nanos now, Nanos half_life) const {
  return count * std::exp2(static_cast<double>(std::min<Nanos>(last - now, 0)) /
                           static_cast<double>(half_life));
}

void WaitHabits::FadingCount::add(double more, Nanos now, Nanos half_life) {
  count = at(now, half_life) + more;
  last = std::max(last, now);
}

WaitHabits::Habit& WaitHabits::habit_of(std::uint64_t stack) {
  if (habits_.size() >= kMostStacks && !habits_.contains(stack)) {
    const auto last_seen = [](const auto& entry) {
      return std::max(entry.second.shorts.last, entry.second.longs.last);
    };
    std::vector<Nanos> times;
    times.reserve(habits_.size());
    for (const auto& entry : habits_) times.push_back(last_seen(entry));
    const auto middle = times.begin() + kMostStacks / 2;
    std::ranges::nth_element(times, middle);
    std::erase_if(habits_, [&](const auto& entry) { return last_seen(entry) <= *middle; });
  }
  return habits_[stack];
}

void WaitHabits::add_short(std::uint64_t stack, Nanos ts, double count) {
  Habit& habit = habit_of(stack);
  if (habit.shorts.at(ts, kShortMemory) < kManyShort) habit.busy_since = ts;
  habit.shorts.add(std::min(count, kMostFromOneSample), ts, kShortMemory);
}

bool WaitHabits::add_long(std::uint64_t stack, Nanos ts, Nanos dur) {
  Habit& habit = habit_of(stack);
  // The spare threads of a pool were waiting before the others became busy.
  const bool was_busy = habit.shorts.at(ts, kShortMemory) >= kManyShort && habit.busy_since <= ts;
  // A loop that has become idle wakes for its time-outs, and only for those.
  const bool repeats = habit.shorts.last < habit.longs.last && habit.longs.last <= ts;
  const bool is_rare = habit.longs.at(ts + dur, kLongMemory) < kFewLong;
  habit.longs.add(1, ts + dur, kLongMemory);
  habit.longs.count = std::min(habit.longs.count, kMostLong);
  return was_busy && !repeats && is_rare;
}

bool WaitHabits::is_idle(std::uint64_t stack, Nanos now) const {
  const auto found = habits_.find(stack);
  return found != habits_.end() && found->second.longs.at(now, kLongMemory) >= 2 * kFewLong;
}

}  // namespace dwell::upload
