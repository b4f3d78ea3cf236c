// Decides when a long wait saves the window. Times count from the recording's start.
//
// One stall tends to hold up many threads and to come back, so there are three brakes: a wait that
// began before the last triggered save is part of that one; a stack that has triggered rests for a
// window's length, then for two, four and so on up to an hour; and saves are a second apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "ingest/flight/judge.h"
#include "ingest/flight/worker.h"
#include "ingest/threads.h"

namespace dwell::flight {

class Trigger {
 public:
  Trigger(const PipelineOptions& options, Nanos least, Nanos window);

  // Takes note of the long ones among the chunk's waits, from `first` on.
  void consider(const Chunk& chunk, std::size_t first, const Threads& threads);
  // Call often. Waits are judged on another thread.
  void advance();
  // Waits until all have been judged.
  void settle();

  struct Firing {
    Stall stall;
    Nanos window_end = 0;
  };
  // If it returns one, that window must be saved.
  std::optional<Firing> fire(Nanos now, bool is_last);
  // No window that it will ask for ends before this.
  Nanos earliest_end(Nanos now) const;
  // Those that did not trigger because their stack was resting.
  std::uint64_t passed_over() const { return passed_over_; }

 private:
  struct Rest {
    Nanos until = 0;
    Nanos length = 0;
  };
  using WaitId = std::pair<Nanos, ThreadId>;

  void collect();
  void admit(Stall stall);
  Nanos window_end(const Stall& stall, Nanos now) const;
  Nanos rested_at(const Stall& stall) const;

  Nanos least_;
  Nanos window_;
  Chunk unjudged_;
  std::optional<Nanos> unjudged_since_, judging_since_;  // When the first of them was seen.
  std::map<WaitId, Stall> stalls_;
  std::unordered_map<std::int64_t, Rest> rests_;  // By place.
  std::optional<Nanos> saved_until_;
  Nanos next_firing_ = 0;
  std::uint64_t passed_over_ = 0;
  Judge judge_;
  Worker<std::vector<Stall>> judging_{"dwell-judge"};
};

}  // namespace dwell::flight
