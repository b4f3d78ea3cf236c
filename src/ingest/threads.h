// Gives each thread an id of its own, and sees to it that its states tile its life.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "ingest/chunk.h"
#include "ingest/processes.h"
#include "model/trace_events.h"

namespace dwell {

// Its times count from the start of the recording.
struct Thread {
  ThreadRow row;
  bool changed = true;  // Since its row was last written.
  bool ended = false;
  std::optional<ThreadId> predecessor;  // The one that had its tid before.

  Nanos last_seen = 0;
  Nanos unknown_sampled = 0;  // The weight of the `unknown` samples that the source sent itself.
  Nanos untotalled = 0;       // The weight that came after its last totals.
  StateTimes dropped;         // The weight of rows for which the queue had no room.

  std::uint64_t remembered_key = 0;
  UnwoundStack remembered_stack;

  Nanos end_ts() const { return row.start_ts + row.times.total(); }
  // Notes a sample or a wait that shows the thread alive at `ts`.
  void count(State state, Nanos weight, Nanos ts);
  // What they lack of its life up to `ts` is unknown.
  void set_totals(const StateTimes& totals, Nanos ts);
};

// Rows go into the chunk that is being filled.
class Threads {
 public:
  Threads(Processes& processes, Chunk& chunk, bool imported)
      : processes_(processes), chunk_(chunk), imported_(imported) {}

  void begin(Nanos ts) { start_ = ts; }
  void on(const ThreadStart& event);
  void on(const ThreadName& event);
  void on(const ThreadTimes& event);
  void on(const trace::Identity& event);

  // Also one that has ended a short while ago. Null if there is none.
  Thread* find(Tid tid);
  // Who had the tid at that time of the recording.
  std::optional<ThreadId> id_at(Tid tid, Nanos ts);
  std::uint32_t count() const { return count_; }
  const std::unordered_map<Tid, Thread>& all() const { return threads_; }

  void write_changes();
  void end_all(Nanos ts);
  void forget_before(Nanos ts);

 private:
  void write(Thread& thread);
  void end(Thread& thread, Nanos ts);
  void sample_unknown_time(const Thread& thread, Nanos tail);
  void add_sample(const Thread& thread, SampleRow row, std::string_view placeholder);

  Processes& processes_;
  Chunk& chunk_;
  bool imported_;
  Nanos start_ = 0;
  std::uint32_t count_ = 0;
  std::unordered_map<Tid, Thread> threads_;
};

}  // namespace dwell
