// Looks at what is under way in a live recording, and leaves it under way. Whatever it reports is
// reported again, to the recording's own sink, when it ends.
#pragma once

#include "model/sink.h"

namespace dwell {

class Previewer {
 public:
  virtual ~Previewer() = default;

  // Tells `aside` what the end of the recording would bring: open waits, rows that are held back,
  // and every thread's totals. Returns the time up to which both sinks together then know all.
  virtual Nanos preview(Sink& aside) = 0;
  // The same, only of threads that have been in one wait for `age`, and once for each such wait.
  virtual void preview_overdue(Nanos age, Sink& aside) = 0;
};

}  // namespace dwell
