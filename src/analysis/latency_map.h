// Events by time and length, reduced to a grid in which every lone one keeps its place.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "analysis/latency_events.h"

namespace dwell {

struct LatencyMapOptions {
  Selection selection;  // Its time, states and min_wait. Events at the edges stay whole.
  std::vector<std::uint32_t> thread_ids;  // If any, only these.
  std::optional<std::string> name;        // Narrows all but `by_name`.
  Nanos from = 0;                         // The grid's edges.
  Nanos to = 1;
  std::size_t columns = 1;
  std::size_t rows = 1;  // At most.
  std::size_t outliers = 0;
  // These narrow the outliers alone.
  bool idle_outliers = false;  // Whether a wait for work may be one.
  Nanos outliers_least = 0;
  std::optional<Nanos> outliers_most;
};

struct LatencyMap {
  struct Cell {
    double count = 0;
    const LatencyEvents::Event* longest = nullptr;  // Null if it is empty.
  };

  // Percentiles are the length of an event, and less than 1% above the exact ones.
  Latencies::Summary all;
  std::vector<Latencies::Summary> by_name;  // The one with the most time first.
  bool has_idle = false;                    // Whether some are waits for work.
  // Row N holds the lengths from edges[N] to below edges[N + 1]. They rise geometrically, and
  // cover the events at any time, so that zooming in leaves the axis alone.
  std::vector<Nanos> edges;
  std::vector<Cell> cells;                            // Column by column, each from the bottom up.
  std::vector<const LatencyEvents::Event*> outliers;  // The longest first.
};

// The result points into `events`.
LatencyMap map_latencies(const LatencyEvents& events, const LatencyMapOptions& options);

}  // namespace dwell
