// Records for as long as it is let, and spools an upload each interval.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/status.h"
#include "ingest/flight/flight_recorder.h"
#include "record/backends.h"
#include "record/live_target.h"

namespace dwell::agent {

struct AgentOptions {
  std::string backend;
  RecordOptions record;
  UnwindMode unwind = UnwindMode::automatic;
  upload::Labels labels;
  Nanos interval = 60 * kSecond;
  std::size_t most_long_waits = 200;  // In an interval.
  std::optional<FlightOptions> flight;
};

class Agent {
 public:
  // Starts recording. `on_spooled` is called for each upload. Throws Error, as do the others.
  Agent(const AgentOptions& options, const LiveTarget& target, upload::Spool& spool, Vitals& vitals,
        std::function<void()> on_spooled);
  ~Agent();

  const ChosenBackend& backend() const;
  // Does what is due, and waits for a fraction of a second, less on a signal.
  void step();
  // Spools the interval that is under way.
  void finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell::agent
