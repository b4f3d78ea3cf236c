// What holds for a recording in whatever order its events come, and whichever are missing.
#include "ingest/feed.h"
#include "support/property.h"

namespace dwell::test {
namespace {

constexpr Nanos kStart = 100;
constexpr Nanos kEnd = 1100;

State any_state() { return kStates.at(any_in<std::size_t>(0, kStates.size() - 1)); }

// Some are dated before the recording, or before their thread's start.
void feed_any_event(Feed& feed, Tid tid) {
  const Nanos ts = any_in<Nanos>(0, kEnd);
  const Nanos dur = any_in<Nanos>(0, kEnd - ts);
  switch (any_in(0, 4)) {
    case 0: return feed(ThreadStart{ts, kPid, tid, "thread"});
    case 1: return feed(ThreadName{tid, "renamed"});
    case 2: return feed(Sample{ts, dur, tid, any_state()});
    case 3:
      return feed(Wait{.ts = ts,
                       .dur = dur,
                       .weight = any_in<Nanos>(0, 300),
                       .tid = tid,
                       .state = any_state(),
                       .runqueue_ns = any_in<Nanos>(0, 300),
                       .throttled_ns = any_in<Nanos>(0, 300)});
    default:
      ThreadTimes times{.ts = ts, .tid = tid, .last = any_bool()};
      for (int part = 0; part < 3; ++part) times.totals[any_state()] = any_in<Nanos>(-20, 200);
      feed(times);
  }
}

// A recording is slow to make, so each holds many independent stories.
TEST(Properties, StatesTileEachLifeForAnyOrderOfEvents) {
  check_property(3, [] {
    Feed feed({}, kStart);
    for (int story = 0; story < 200; ++story) {
      const Tid tid{raw(kTid) + story};
      if (story == 0) feed(ThreadStart{kStart, kPid, tid, "thread"});
      for (int left = any_in(0, 16); left > 0; --left) feed_any_event(feed, tid);
      if (story == 100) feed.pipeline().tick();
    }
    feed.finish(kEnd);

    const auto none = [&](const std::string& sql) { RC_ASSERT(feed.rows(sql) == Words{}); };
    none(
        "SELECT thread_id FROM threads LEFT JOIN thread_time USING (thread_id) "
        "GROUP BY thread_id, start_ts, end_ts "
        "HAVING coalesce(sum(ns), 0) <> end_ts - start_ts OR min(ns) < 0 OR start_ts < 0");
    none(
        "SELECT thread_id, ts, weight FROM samples LEFT JOIN threads USING (thread_id) "
        "WHERE weight <= 0 OR start_ts IS NULL OR ts < start_ts");
    none("SELECT thread_id FROM waits WHERE dur <= 0 OR runqueue_ns NOT BETWEEN 0 AND dur");
    // Time that no totals explain is in the samples too, so no view makes it vanish.
    none(
        "SELECT thread_id FROM thread_time AS t WHERE state = 'unknown' AND ns > "
        "(SELECT coalesce(sum(weight), 0) FROM samples WHERE thread_id = t.thread_id)");
  });
}

}  // namespace
}  // namespace dwell::test
