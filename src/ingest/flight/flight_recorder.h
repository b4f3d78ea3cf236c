// Keeps the latest events in memory, and writes them as a recording only when there is a reason.
// Stacks are unwound at once and named at a save, which happens on another thread.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ingest/pipeline.h"
#include "model/previewer.h"

namespace dwell {

struct FlightOptions {
  Nanos last = 0;
  std::size_t most_bytes = 256'000'000;
  std::optional<Nanos> trigger;  // A wait this long saves the window, unless it is for work.
  unsigned most_triggers = 10;
  std::string_view remedy;  // For a failed save, in place of the error's own, which may name -o.
};

struct SavedWindow {
  std::string path;
  std::string because;  // A clause for people.
  Nanos from = 0;       // From the start of the whole recording.
  Nanos duration = 0;
  bool shortened = false;  // By the limit on bytes.
  PipelineTotals totals;
  // The wait that triggered it, and when that began, from the start of the whole recording.
  std::optional<std::pair<Tid, Nanos>> stall;
};

class FlightRecorder {
 public:
  // Throws Error if the output cannot be written. `on_saved` is called from tick() and finish().
  FlightRecorder(const PipelineOptions& pipeline, const FlightOptions& options,
                 std::function<void(const SavedWindow&)> on_saved);
  ~FlightRecorder();

  Sink& sink();
  // Of all that has passed through the window.
  PipelineTotals totals() const;
  std::size_t window_bytes() const;

  // The next tick() at which no save is under way starts one. The reason is a signal's name.
  void request_save(std::string reason);
  // Call often. A save that fails is reported on stderr, and the recording goes on.
  void tick(Nanos now, Previewer& previewer);
  // Ends the recording at `ts` and saves the window. The reason may also be `exit` or `duration`;
  // without one, only a stall saves. Throws Error if any save has failed.
  void finish(Nanos ts, const std::string& reason);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
