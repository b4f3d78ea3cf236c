// The latest chunks of a recording, within a limit on bytes. Times count from the recording's
// start.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/chunk.h"

namespace dwell::flight {

using Facts = std::map<std::string, std::string>;

// All that is needed to write a stretch of the recording, on any thread.
struct Excerpt {
  Nanos from = 0;
  Nanos to = 0;
  bool shortened = false;  // The limit on bytes decided `from`.
  std::vector<std::shared_ptr<const Chunk>> chunks;
  Facts facts;
  std::vector<Loss> losses;
  TraceRows lasting;  // The names of calls, the devices, and the affinities from before `chunks`.
};

class Window {
 public:
  explicit Window(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // `losses` are those of the whole recording so far.
  void add(Chunk chunk, Nanos taken_at, std::vector<Loss> losses);
  void forget_before(Nanos ts);
  std::size_t bytes() const { return bytes_; }

  // Counts in its facts and losses are those since the start of its first chunk.
  Excerpt excerpt(Nanos from, Nanos to) const;

 private:
  // The recording's running counts.
  struct Tally {
    Facts facts;
    std::vector<Loss> losses;
  };
  // A row is in the chunk in which it ended, or in a later one.
  struct Slice {
    std::shared_ptr<const Chunk> chunk;
    Nanos taken_at = 0;
    Tally before;
  };

  void drop_oldest();

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::deque<Slice> slices_;
  Nanos whole_since_ = 0;
  Tally tally_;
  TraceRows lasting_;
  std::unordered_map<ThreadId, AffinityRow> affinities_;  // As of `whole_since_`.
};

}  // namespace dwell::flight
