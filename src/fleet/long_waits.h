// Reads the long waits of a store. One that was reported several times is there once, as its latest
// report has it.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "fleet/sums.h"

namespace dwell::fleet {

struct Occurrence {
  LongWaitRow row;
  std::map<Hash, Hash> labels;  // Without the host.
  bool has_flight = false;
};

// Longest first.
std::vector<Occurrence> occurrences_in(Cluster& store, const Scope& scope, std::size_t most);

// The long waits of one stack.
struct Stalls {
  StackState key;
  std::int64_t count = 0;
  std::int64_t like_longest = 0;  // Those that last a quarter as long as the longest, or so.
  std::int64_t hosts = 0;
  double total = 0;
  Nanos longest = 0;
  bool timed = false;       // The thread asked to sleep.
  bool maybe_idle = false;  // As in upload::LongWait.
};

std::vector<Stalls> stalls_in(Cluster& store, const Scope& scope);

// The bytes of a .dwell file: the one that the wait triggered, or else the one of its host that
// covers most of it.
std::optional<std::string> flight_of(Cluster& store, Hash wait);

}  // namespace dwell::fleet
