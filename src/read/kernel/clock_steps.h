// How a clock that steps backwards is counted, wherever it is noticed.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "base/time.h"

namespace dwell {

inline constexpr std::string_view kClockSteps = "steps back of the clock";
inline constexpr std::string_view kClockRemedy =
    "record with a clock that all CPUs share, such as CLOCK_MONOTONIC";

// `before` is the last time ahead of the step.
inline std::string place_of_step(Nanos before) {
  return fmt::format("time {}.{:09}", before / kSecond, before % kSecond);
}

}  // namespace dwell
