// Works out what one thread did from its switch records, which give exact times, and matches them
// with CPU samples and with looks through /proc, which give only stacks.
#pragma once

#include <cstdint>
#include <optional>

#include "record/rootless/ledger.h"

namespace dwell::rootless {

// A stack that was read while the thread seemed to wait. Later records tell whether it really did.
struct Look {
  Nanos began = 0;
  Nanos stack_read = 0;
  Nanos details_read = 0;  // The state and the kernel function.
  SnapshotPtr snapshot;
};

class SwitchTimeline {
 public:
  enum class Phase : std::uint8_t { running, preempted, waiting };

  // The phase is only assumed, until the first record shows what it was.
  SwitchTimeline(Ledger& ledger, Nanos period, Nanos start, Phase assumed);

  void switched_out(Nanos ts, bool preempted);
  // `queued` is the most that it can have spent in a run queue since it was woken.
  void switched_in(Nanos ts, Nanos queued = 0);
  void sampled(Nanos ts, SnapshotPtr snapshot);
  void looked(Look look) { look_ = std::move(look); }
  // Records from `since` to `until` are missing.
  void blind(Nanos since, Nanos until, Phase assumed);
  // Every record up to `ts` has been passed on.
  void advance(Nanos ts);
  void finish(Nanos ts, bool exited);
  // Writes what finish() would, and changes nothing.
  void preview(Nanos ts) const;
  // True once for each wait that has lasted `age`, when its stack has been read.
  bool becomes_overdue(Nanos ts, Nanos age);

  bool is_waiting() const { return phase_ == Phase::waiting; }
  bool has_look() const { return look_.has_value(); }
  // Whether a switch-in at `ts` would end a wait that a poll should have met, and none has.
  bool ends_unseen_long_wait(Nanos ts) const;
  Nanos time_preempted() const { return time_preempted_; }

 private:
  void expect_running(Nanos ts);
  void run_until(Nanos ts);
  void end_pause(Nanos ts, bool ended, Nanos queued = 0);
  Lender lender() const;

  Ledger* ledger_;
  Nanos period_;
  Nanos start_;
  Phase phase_;
  bool assumed_ = true;
  Nanos since_;  // The ledger has everything before this, less `unsampled_`.
  Nanos ran_until_ = since_;
  Nanos unsampled_ = 0;
  Nanos ran_since_wait_ = 0;
  Nanos time_preempted_ = 0;
  std::optional<Nanos> overdue_since_;
  std::optional<Look> look_;
};

}  // namespace dwell::rootless
