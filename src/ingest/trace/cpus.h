// Which CPUs are idle: the rows of idle_gaps and cpu_busy.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ingest/trace/traced_thread.h"

namespace dwell {

// Until a CPU's first switch it is taken to have been as that switch finds it.
class CpuTracker {
 public:
  explicit CpuTracker(TraceRows& rows) : rows_(rows) {}

  struct Side {
    bool idle = false;
    const TracedThread* thread = nullptr;  // Null for the idle task and for other tasks.
  };
  void switched(Cpu cpu, Nanos ts, Side prev, Side next);
  // As switched(), for an imported trace, which may hear from a CPU at any time or never. If the
  // switch was not `seen`, an idle gap has no known end, and is dropped.
  void handed_over(Cpu cpu, Nanos ts, Side prev, Side next, bool seen);
  // Its events from here on were lost. It counts as busy until its next switch.
  void lost(Cpu cpu, Nanos ts);
  void end(Nanos ts);

  std::size_t count() const { return seen_; }

 private:
  struct OneCpu {
    bool seen = false;
    std::optional<IdleRow> idle;
  };
  struct Change {
    Nanos ts;
    int by;
  };

  void end_idle(OneCpu& cpu, Nanos ts, const TracedThread* next);
  void change_busy(Nanos ts, int by);
  void stop_settling();

  TraceRows& rows_;
  std::vector<OneCpu> cpus_;
  std::size_t seen_ = 0;
  // At first the changes are held back, since the count that they start from is not yet known.
  std::optional<std::vector<Change>> held_ = std::vector<Change>();
  BusyRow busy_;
  bool imported_ = false;
  bool left_idle_ = false;
  bool missed_switch_ = false;
  bool blind_ = false;  // The trace follows some processes, and says little of the CPUs.
};

}  // namespace dwell
