// Curves over time, such as the mean number of running threads in each of 400 steps.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "analysis/periods.h"

namespace dwell {

struct LevelCurves {
  Period extent;
  std::map<std::string, std::vector<double>> series;  // Each step's weight for each nanosecond.
};

// `rows` is a query that gives series, ts, dur and weight. Each weight is spread evenly over its
// row's time, and what lies outside the extent is dropped.
LevelCurves find_levels(const Recording& recording, const std::string& rows, Period extent,
                        std::size_t steps);

}  // namespace dwell
