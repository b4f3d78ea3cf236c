// Times and durations, which are integer nanoseconds everywhere.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dwell {

using Nanos = std::int64_t;

inline constexpr Nanos kMicrosecond = 1'000;
inline constexpr Nanos kMillisecond = 1'000'000;
inline constexpr Nanos kSecond = 1'000'000'000;
inline constexpr Nanos kDay = 86'400 * kSecond;
// The bound of times that come from outside: 127 years. Two such times can still be added.
inline constexpr Nanos kLargestTime = 4'000'000'000 * kSecond;

Nanos monotonic_now();
Nanos realtime_now();

// Reads "50us", "1.5s" or "1h30m". Throws UsageError, which names `option`.
Nanos parse_duration(std::string_view text, std::string_view option);

// Three significant digits and a unit: "50.2 us", "1.20 s".
std::string format_duration(Nanos duration);

}  // namespace dwell
