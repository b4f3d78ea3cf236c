// Keeps the long waits that are still open in the file, for the case that the recorder is killed.
// Each is written once, however long it lasts; see store/open_waits.h.
#pragma once

#include <unordered_map>

#include "ingest/collector.h"
#include "model/previewer.h"

namespace dwell {

class OpenWaits {
 public:
  explicit OpenWaits(Collector& collector) : collector_(collector) {}

  // Asks for the waits that have become long since the last call.
  void look(Nanos now, Previewer& previewer);
  // Adds what has changed to a chunk that was just taken from the collector.
  void add_changes(Nanos now, Chunk& chunk);
  // The same for the last chunk, which has a row of its own for each open wait.
  void end(Chunk& chunk) const { chunk.open_waits.over = written_; }

 private:
  struct Seen {
    Tid tid{};
    WaitRow row;
    StateTimes totals;                  // The thread's, to the end of the row.
    std::optional<UnwoundStack> stack;  // Until it is written.
  };

  // Null if the thread has done anything since the wait began.
  const Thread* thread_still_in(const Seen& wait) const;
  bool has_unexplained_silence(Nanos since) const;

  Collector& collector_;
  std::unordered_map<ThreadId, Seen> waits_;
  bool written_ = false;
};

}  // namespace dwell
