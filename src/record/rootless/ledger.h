// Turns one thread's time into rows. A backend knows well how long things took, but has stacks only
// from the moments at which it looked. The ledger samples the short stretches, gives each row a
// stack of its own or a nearby one, and keeps totals that equal the sum of the rows.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "record/rootless/books.h"
#include "record/rootless/snapshot.h"

namespace dwell::rootless {

// Which looks may lend their stack to time that has none.
enum class Lender : std::uint8_t { cpu_only, cpu_first, wait_first, wait_only };

struct Stretch {
  Nanos ts = 0;
  Nanos dur = 0;
  SnapshotPtr own;  // Taken within it.
  Lender lender = Lender::wait_only;
  Nanos queued = 0;  // Of a wait: how much of it may have been spent in a run queue.
};

// Calls come in about the order of their times, and together cover the thread's life once.
class Ledger {
 public:
  Ledger(Books& books, const ThreadStart& start);

  const std::string& name() const { return name_; }
  void rename(std::string_view name);

  // A stack from the CPU, for stretches near `ts` to borrow.
  void saw_running(Nanos ts, SnapshotPtr snapshot);
  // Time that is no wait of its own.
  void spent(State state, Stretch stretch);
  // A wait that the thread chose. Its state comes with its stack.
  void waited(Stretch stretch, bool ended = true);
  void preempted(Stretch stretch, bool ended = true);
  // Time whose records the kernel dropped.
  void lost(Nanos ts, Nanos dur);

  // Writes the rows that no look after `now` could improve.
  void settle(Nanos now);
  // The same, and sends the totals if they have changed. Call about twice a second.
  void report(Nanos now);
  void close(Nanos ts);

 private:
  enum class Row : std::uint8_t { sample, wait, short_waits };

  struct Sighting {
    SnapshotPtr snapshot;
    Nanos ts = 0;
    Nanos dur = 0;  // Of the wait; 0 on a CPU.
  };

  // A row in the making.
  struct Claim : Stretch {
    Row row = Row::sample;
    State state = State::unknown;
    bool ended = true;
    Nanos weight = 0;
    Nanos reach = 0;  // How far away a lender may be.
    Sighting loan;
    double loan_cost = 0;
  };

  // Gathers short stretches until they fill a period. One of them, chosen with a chance in
  // proportion to its length, then stands for exactly their sum. So weights are unbiased, as with
  // an independent draw for each, but totals have no error at all.
  struct Stratum {
    Nanos since = 0;
    Nanos total = 0;
    std::optional<Claim> chosen;
  };

  void add_wait(State state, Stretch stretch, bool ended);
  void add(Claim claim, bool whole);
  void close_stratum(Stratum& stratum, Nanos now);
  void sight(const Sighting& sighting);
  void complete_from_same_place(Snapshot& snapshot) const;
  void seek_loan(Claim& claim) const;
  void offer(Claim& claim, const Sighting& sighting) const;
  void write(const Claim& claim);
  RawStack stack_of(const SnapshotPtr& snapshot, bool with_wchan);

  Books& books_;
  Tid tid_;
  Nanos start_;
  std::string name_;
  StateTimes totals_;
  Nanos reported_ = 0;

  std::array<Stratum, 6> strata_;  // For each kind of row, time that is runnable and other time.
  std::vector<Claim> pending_;
  std::deque<Sighting> on_cpu_, in_waits_;  // The latest few.

  // What the sink remembers of this thread.
  std::uint64_t key_ = 0;
  SnapshotPtr remembered_;
  bool remembered_with_wchan_ = false;
};

}  // namespace dwell::rootless
