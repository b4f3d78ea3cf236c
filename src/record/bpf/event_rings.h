// Reads the BPF program's trace events from the rings of all CPUs, in time order.
#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "model/trace_events.h"
#include "record/bpf/trace_records.h"

namespace dwell::bpf {

struct EventMemory {
  dw_event* events = nullptr;  // 1 << bits for each CPU.
  dw_tail* tails = nullptr;
  unsigned bits = 0;
  unsigned cpus = 0;
};

class EventRings {
 public:
  EventRings(const EventMemory& memory, trace::Sink& sink);

  // Passes on the events up to `ts`, which must have come.
  void catch_up(Nanos ts);
  // Once nothing more is written: a ring that ended full had no room to tell of its gap.
  void finish(Nanos end);

 private:
  // The CPU's next event, if it is ready and no later than `ts`.
  const dw_event* next_of(unsigned cpu, Nanos ts) const;
  void pass_on(const dw_event& event, unsigned cpu);

  EventMemory memory_;
  trace::Sink& sink_;
  std::vector<std::uint64_t> read_;
  std::vector<std::pair<Nanos, unsigned>> heap_;
  std::unordered_set<std::uint64_t> disks_;
};

}  // namespace dwell::bpf
