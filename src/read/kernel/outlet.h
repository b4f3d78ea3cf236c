// Where the parts of a Timeline send their events.
#pragma once

#include <cstdint>
#include <utility>

#include "model/sink.h"
#include "read/kernel/task.h"

namespace dwell::timeline {

class Outlet {
 public:
  explicit Outlet(Sink& sink) : sink_(sink) {}

  Sink& sink() const { return sink_; }
  // A profile never asks for it, and so does not become a trace.
  trace::Sink& trace() { return *(trace_ != nullptr ? trace_ : trace_ = &sink_.trace()); }
  bool is_trace() const { return trace_ != nullptr; }

  template <class Body>
  void send(Nanos ts, std::uint32_t cpu, Body body) {
    trace().on(trace::Event{ts, cpu, std::move(body)});
  }

  // Call before an event that names the task.
  Tid announce(Task& task) {
    if (!std::exchange(task.announced, true)) {
      send(task.since, task.cpu, trace::StateChange{task.tid, State::unknown, task.state});
    }
    return task.tid;
  }

 private:
  Sink& sink_;
  trace::Sink* trace_ = nullptr;
};

}  // namespace dwell::timeline
