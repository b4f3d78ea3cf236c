// Matches the entries of interrupt handlers to their exits, and knows what each CPU is handling.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "read/kernel/fields.h"
#include "read/kernel/meaning.h"
#include "read/kernel/outlet.h"
#include "read/kernel/scheduler.h"

namespace dwell::timeline {

class Interrupts {
 public:
  explicit Interrupts(Outlet& outlet) : outlet_(outlet) {}

  void on(Moment at, const Meaning& meaning, const HitFields& fields);
  void request_completed(Moment at);
  // The CPU is in no handler, whatever exits the file lacks.
  void leave_all(std::uint32_t cpu);

  bool in_handler(std::uint32_t cpu) const {
    return cpu < cpus_.size() && (cpus_[cpu].hard.since || cpus_[cpu].soft.since);
  }
  // What a wake-up on this CPU would be due to. Unset if it is in no handler that the file shows.
  std::optional<WakerKind> cause(Moment at, bool in_interrupt);

 private:
  struct Handler {
    std::optional<Nanos> since;
    WakerKind cause = WakerKind::irq;
    std::string name;
  };
  struct OneCpu {
    Handler hard;
    Handler soft;
    bool in_timer = false;
    std::optional<Nanos> completed_request;
  };

  OneCpu* cpu_at(std::uint32_t cpu);
  void leave(Moment at, Handler& handler, trace::InterruptKind kind);

  Outlet& outlet_;
  std::vector<OneCpu> cpus_;
};

}  // namespace dwell::timeline
