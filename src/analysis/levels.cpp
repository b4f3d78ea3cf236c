#include "analysis/levels.h"

#include <fmt/core.h>

#include <algorithm>

namespace dwell {

LevelCurves find_levels(const Recording& recording, const std::string& rows, Period extent,
                        std::size_t steps) {
  LevelCurves curves{.extent = extent};
  if (extent.dur <= 0) return curves;
  // Rows that begin in one step and end in another are summed first, so that a long wait costs no
  // more than a short one. Times are in steps.
  const Result sums = recording.query(fmt::format(R"(
      WITH cut AS (
        SELECT series, weight / greatest(dur, 1) AS level,
               greatest((ts::DOUBLE - {1}) * {3} / {2}, 0) AS head,
               least((ts::DOUBLE + greatest(dur, 1) - {1}) * {3} / {2}, {3}) AS tail
        FROM ({0}))
      SELECT series, floor(head)::INTEGER AS first, ceil(tail)::INTEGER - 1 AS last, sum(level),
             sum(level * (head - floor(head))), sum(level * (ceil(tail) - tail))
      FROM cut WHERE tail > head GROUP BY ALL)",
                                                  rows, extent.ts, extent.dur, steps));
  for (std::size_t row = 0; row < sums.rows(); ++row) {
    std::vector<double>& levels = curves.series[std::string(sums.text(row, 0))];
    levels.resize(steps);
    const auto first = static_cast<std::size_t>(sums.integer(row, 1));
    const auto last = static_cast<std::size_t>(sums.integer(row, 2));
    const double level = sums.real(row, 3);
    for (std::size_t step = first; step <= last; ++step) levels.at(step) += level;
    levels.at(first) -= sums.real(row, 4);
    levels.at(last) -= sums.real(row, 5);
  }
  for (auto& [name, levels] : curves.series) {
    for (double& level : levels) level = std::max(level, 0.0);
  }
  return curves;
}

}  // namespace dwell
