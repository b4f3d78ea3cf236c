// Works out what one thread did between polls.
//
// Counting the polls that find a thread waiting would misjudge short sleeps, because a poll's own
// timer ends them early. So the scheduler's counters decide how much time was spent running and
// runnable, the rest is waiting, and polls only say where in time each part belongs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "record/rootless/ledger.h"

namespace dwell::rootless {

struct Reading {
  Nanos ts = 0;
  // Since the last reading.
  Nanos run = 0;
  Nanos delay = 0;
  std::uint64_t waits_begun = 0;

  bool waiting = false;
  SnapshotPtr look;  // Of that wait.
};

class PollTimeline {
 public:
  PollTimeline(Ledger& ledger, Nanos start) : ledger_(&ledger), settled_(start), latest_(start) {}

  void add(const Reading& reading);
  // A stack that belongs to the time of the latest reading.
  void saw_running(SnapshotPtr snapshot);
  // Nothing is known of the time from the latest reading to `ts`.
  void blind(Nanos ts);
  // Extends what the thread was last seen doing up to `ts`.
  void finish(Nanos ts, bool exited);
  // Writes what finish() would, and changes nothing.
  void preview(Nanos ts) const;
  // True once for each wait that has been seen to last `age`, when its stack has been read.
  bool becomes_overdue(Nanos age);

  // Up to here the ledger has been told of everything but an open wait.
  Nanos settled() const { return settled_; }
  Nanos latest() const { return latest_; }

 private:
  // From one poll to the next.
  struct Step {
    Nanos ts = 0;
    Nanos dur = 0;
    Nanos counted = 0;  // The growth of both counters.
    bool was_waiting = false;
    bool is_waiting = false;
    std::uint64_t waits_begun = 0;
    SnapshotPtr look;
    SnapshotPtr on_cpu;

    bool has_waits() const { return was_waiting || waits_begun > 0; }
  };

  void write_until(Nanos ts, bool wait_ended);
  void settle();
  void take_wakeup_delay();
  Nanos least_busy_among_waits() const;
  void write_busy(Nanos ts, Nanos dur, double runnable_share, Lender runnable_lender);
  void write_mixed(const Step& step, Nanos busy, double runnable_share);

  Ledger* ledger_;
  Nanos settled_;
  Nanos latest_;
  std::optional<Stretch> open_wait_;  // As of `settled_`.
  std::optional<Nanos> overdue_since_;

  // The counters are exact only while the thread waits, so steps are held until it does.
  std::vector<Step> steps_;
  Nanos run_ = 0;
  Nanos delay_ = 0;
};

}  // namespace dwell::rootless
