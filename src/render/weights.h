// Weights in their event's unit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/sampled_events.h"

namespace dwell {

// "1.20 s", "3.1 MB", "48,210" or "1.20 G".
std::string format_weight(std::int64_t weight, const WeightUnit& unit);

// A JSON key such as "total_ns" or "ns", with "weight" for "ns" unless these are nanoseconds.
std::string weight_key(std::string_view key, const WeightUnit& unit);

// "cycles (merged from cpu_atom/cycles/, cpu_core/cycles/)", or just the name.
std::string describe_event(const SampledEvent& event);

// "a, b, c".
std::string with_separators(const std::vector<std::string>& names);

}  // namespace dwell
