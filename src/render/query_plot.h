// The plot of a user's query, for `dwell plot` and the browser.
#pragma once

#include <cstdint>
#include <string>

#include "render/plot_columns.h"

namespace dwell {

struct QueryPlot {
  Plot plot;  // Without a subtitle.
  PlotColumns columns;
  std::int64_t rows = 0;
};

// Throws Error if the query fails or gives nothing to draw.
QueryPlot plot_of_query(const Recording& recording, const std::string& query,
                        const PlotChoices& choices);

}  // namespace dwell
