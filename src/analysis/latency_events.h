// All events of one kind, in memory. A view that is filtered and zoomed again and again needs
// several figures from each selection. Here one pass gives them all, where SQL takes a pass for
// each, and a sort of all spans for a trace's waits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/latency.h"

namespace dwell {

struct LatencyEvents {
  // What many events have in common, so that a filter decides once for them all.
  struct Source {
    std::uint32_t name = 0;  // Indexes `names`.
    std::optional<std::uint32_t> thread_id;
    std::optional<State> state;
    std::optional<std::int64_t> cpu;
    std::string device;
    bool idle = false;  // A wait for work: see the view idle_waits.
    Nanos least = 0;
    Nanos most = 0;
  };
  struct Event {
    Nanos ts = 0;
    Nanos dur = 0;
    float count = 1;
    std::uint32_t source = 0;
  };

  // Further ones share the name "[others]".
  static constexpr std::size_t kMostNames = 1000;

  std::vector<std::string> names;
  std::vector<Source> sources;
  std::vector<std::vector<Event>> blocks;  // One vector would need twice the room to grow.
  Nanos first_ts = 0;
  Nanos last_ts = 0;
  bool estimated = false;  // Some stand for events that were not kept.
  bool has_threads = false;
  bool has_states = false;
};

// Of `options`, only the kind and the query count. Throws Error if the recording lacks such events.
LatencyEvents load_latency_events(const Recording& recording, const LatencyOptions& options);

}  // namespace dwell
