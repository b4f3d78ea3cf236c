// Threads' states, retold as the kernel's sched_switch and sched_waking. Perfetto makes its CPU
// tracks, thread states and wake-up arrows from those alone.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "model/state.h"
#include "render/perfetto/packets.h"

namespace dwell::perfetto {

struct StateChange {
  Nanos ts = 0;
  const Task* task = nullptr;
  std::optional<State> state;        // Unset: the thread ends.
  std::optional<std::uint32_t> cpu;  // Unset: any that is free will do.
  // What will end the new state, if that is a sleep.
  const Task* waker = nullptr;
  bool woken_by_interrupt = false;
};

class Scheduler {
 public:
  explicit Scheduler(Packets& packets) : packets_(packets) {}

  // In the order of time. At one time, those who leave a CPU come before those who take one.
  void on(const StateChange& change);
  void finish();

 private:
  struct Cpu {
    const Task* task = nullptr;
    // Set if that task has left, and the switch waits in case another takes the CPU at once.
    std::optional<Nanos> left_at;
    std::uint32_t left_in = 0;  // As sched_switch's prev_state.
    std::string events;         // Fields of a bundle.
  };

  std::uint32_t free_cpu();
  void take_cpu(std::uint32_t cpu, Nanos ts, const Task* task);
  void leave_cpu(std::uint32_t cpu, Nanos ts, std::uint32_t kernel_state);
  void settle(std::uint32_t cpu);
  void write_switch(std::uint32_t cpu, Nanos ts, const Task* next);
  void write_wake(const StateChange& sleep, Nanos ts, std::uint32_t cpu);
  template <class Fill>
  void write_event(std::uint32_t cpu, Nanos ts, const Task* current, Fill fill);
  void flush(std::uint32_t cpu);

  Packets& packets_;
  std::map<std::uint32_t, Cpu> cpus_;
  std::set<std::uint32_t> free_;
  std::unordered_map<const Task*, StateChange> latest_;  // Each with the CPU that it was given.
};

}  // namespace dwell::perfetto
