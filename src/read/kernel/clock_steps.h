// How a clock that steps backwards is counted, wherever it is noticed.
#pragma once

#include <string_view>

namespace dwell {

inline constexpr std::string_view kClockSteps = "steps back of the clock";
inline constexpr std::string_view kClockRemedy =
    "record with a clock that all CPUs share, such as CLOCK_MONOTONIC";

}  // namespace dwell
