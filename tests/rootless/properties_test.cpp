// What holds for the rootless backends' state machines whatever they are told.
#include <cmath>

#include "record/perf/switch_timeline.h"
#include "record/proc/poll_timeline.h"
#include "rootless/bookkeeping.h"
#include "support/property.h"

namespace dwell::rootless {
namespace {

using test::any_bool;
using test::any_in;

constexpr int kCases = 200;

// Of any magnitude up to some 30 periods, and often nothing.
Nanos any_duration() { return any_in<Nanos>(0, Nanos{1} << any_in(0, 25)); }

std::uint32_t any_seed() { return any_in<std::uint32_t>(1, 1'000'000); }

RecordOptions any_options() {
  return {.min_wait = any_bool() ? any_duration() : 0, .keep_over = any_bool() ? 20 * ms : 0};
}

SnapshotPtr any_stack() {
  return at(static_cast<char>(any_in<int>('a', 'c')),
            *rc::gen::element(State::sleeping, State::blocked, State::unknown));
}

SwitchTimeline::Phase any_phase() { return static_cast<SwitchTimeline::Phase>(any_in(0, 2)); }

void assert_tiled(const Rows& rows, Nanos life) {
  RC_ASSERT(rows.totals.total() == life);
  for (const Row& row : rows.all) RC_ASSERT(row.weight > 0);
  for (const State state : kStates) {
    Nanos sum = 0;
    for (const Row& row : rows.all) {
      if (row.what.starts_with(std::string(name_of(state)) + " ")) sum += row.weight;
    }
    RC_ASSERT(sum == rows.totals[state]);
  }
  for (const Wait& wait : rows.waits()) RC_ASSERT(wait.ts >= 0 && wait.ts + wait.dur <= life);
}

// Records may be missing, repeated, or dated before those that came earlier.
TEST(Properties, SwitchRecordsInAnyOrderTileALife) {
  test::check_property(kCases, [] {
    Bookkeeping k(any_options(), any_seed());
    SwitchTimeline timeline(k.ledger, ms, 0, any_phase());
    Nanos now = 0;
    for (int left = any_in(0, 40); left > 0; --left) {
      now += any_duration();
      const Nanos ts = any_in(0, 4) == 0 ? now - any_duration() : now;
      switch (any_in(0, 5)) {
        case 0: timeline.switched_out(ts, any_bool()); break;
        case 1: timeline.switched_in(ts, any_duration()); break;
        case 2: timeline.sampled(ts, any_stack()); break;
        case 3: timeline.looked({ts, ts + 10 * us, ts + 20 * us, any_stack()}); break;
        case 4: timeline.blind(ts, now, any_phase()); break;
        default: timeline.advance(ts), k.ledger.report(ts);
      }
    }
    timeline.finish(now, any_bool());
    assert_tiled(k.rows, now);
  });
}

// The counters need not agree with the clock, nor with what the polls see.
TEST(Properties, PollsWithAnyCountersTileALife) {
  test::check_property(kCases, [] {
    Bookkeeping k(any_options(), any_seed());
    PollTimeline timeline(k.ledger, 0);
    Nanos now = 0;
    for (int left = any_in(0, 40); left > 0; --left) {
      now += any_duration();
      if (any_in(0, 9) == 0) timeline.blind(now);
      const bool waiting = any_bool();
      timeline.add({now, any_duration(), any_duration(), any_in<std::uint64_t>(0, 3), waiting,
                    waiting && any_bool() ? any_stack() : nullptr});
      if (any_bool()) timeline.saw_running(any_stack());
      if (any_in(0, 9) == 0) k.ledger.report(timeline.settled());
    }
    now += any_duration();
    timeline.finish(now, any_bool());
    assert_tiled(k.rows, now);
  });
}

// Any cycle of waits, also one that is in step with the period.
TEST(Properties, EachStackGetsItsOwnTimeOnAverage) {
  test::check_property(kCases, [] {
    std::vector<std::pair<SnapshotPtr, Nanos>> cycle;
    for (char name = 'a', last = static_cast<char>(any_in<int>('b', 'e')); name <= last; ++name) {
      cycle.emplace_back(at(name), any_bool() ? 125 * us << any_in(0, 3) : any_in(50 * us, 2 * ms));
    }
    Bookkeeping k({}, any_seed());
    Nanos now = 0;
    Nanos rounds = 0;
    for (; now < kSecond; ++rounds) {
      for (const auto& [stack, dur] : cycle)
        k.ledger.waited({std::exchange(now, now + dur), dur, stack});
    }
    k.ledger.close(now);

    std::map<std::string, Nanos> sums = k.rows.by_stack();
    char name = 'a';
    for (const auto& wait : cycle) {
      // Each draw weighs less than two periods, which bounds the variance.
      const auto truth = static_cast<double>(wait.second * rounds);
      const double deviation = wait.second >= ms ? 0 : std::sqrt(truth * 2 * ms);
      const auto sum = static_cast<double>(sums[std::string("sleeping ") + name++]);
      RC_ASSERT(std::abs(sum - truth) <= 4 * deviation);
    }
  });
}

}  // namespace
}  // namespace dwell::rootless
