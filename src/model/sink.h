// Receives a source's events, all on one thread.
#pragma once

#include <string_view>

#include "model/events.h"
#include "model/trace_events.h"

namespace dwell {

class Sink {
 public:
  virtual ~Sink() = default;

  // The start of the recording. Mappings may come before it, thread events only after it.
  virtual void begin(Nanos ts) = 0;
  // A row of `meta`. A later value replaces an earlier one.
  virtual void fact(std::string_view key, std::string_view value) = 0;

  virtual void on(const Mapping& event) = 0;
  virtual void on(const Fork& event) = 0;
  virtual void on(const Exec& event) = 0;
  virtual void on(const ThreadStart& event) = 0;
  virtual void on(const ThreadName& event) = 0;
  virtual void on(const ThreadTimes& event) = 0;
  virtual void on(const Sample& event) = 0;
  virtual void on(const Wait& event) = 0;
  virtual void on(const Loss& event) = 0;

  // The first call makes the recording a trace.
  virtual trace::Sink& trace() = 0;
};

}  // namespace dwell
