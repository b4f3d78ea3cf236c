// A lane at the screen's resolution.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/timeline/lane.h"

namespace dwell::timeline {

// Columns of pixels.
struct Grid {
  Nanos start = 0;
  Nanos step = 1;
  std::size_t columns = 1;

  Nanos edge(std::size_t column) const { return start + static_cast<Nanos>(column) * step; }
  Nanos end() const { return edge(columns); }
};

// Which events are given one by one.
enum class Singles : std::uint8_t {
  none,        // A curve.
  wide,        // Those of a column or more. Widening the others would falsify the shares of states.
  wide_or_few  // Also all the others, while there are few.
};

struct Picture {
  std::vector<Item> events;
  std::vector<Digest> columns;  // Of all other events. Empty if there are none.
  std::vector<Item> outliers;   // Among those, a few that are far longer than the rest.
};

Picture picture_of(const Lane& lane, const Grid& grid, Singles singles);

}  // namespace dwell::timeline
