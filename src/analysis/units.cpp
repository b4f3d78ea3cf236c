#include "analysis/units.h"

#include <array>

namespace dwell {

WeightUnit unit_named(const std::string& name) {
  struct Known {
    std::string_view word;
    std::string_view symbol;
    WeightUnit::Kind kind;
    std::int64_t scale;
  };
  constexpr std::array<Known, 8> kKnown{
      {{"nanoseconds", "ns", WeightUnit::Kind::time, 1},
       {"microseconds", "us", WeightUnit::Kind::time, kMicrosecond},
       {"milliseconds", "ms", WeightUnit::Kind::time, kMillisecond},
       {"seconds", "s", WeightUnit::Kind::time, kSecond},
       {"bytes", "B", WeightUnit::Kind::bytes, 1},
       {"kilobytes", "kb", WeightUnit::Kind::bytes, 1 << 10},
       {"megabytes", "mb", WeightUnit::Kind::bytes, 1 << 20},
       {"gigabytes", "gb", WeightUnit::Kind::bytes, 1 << 30}}};
  for (const Known& known : kKnown) {
    if (name != known.word && name + "s" != known.word && name != known.symbol) continue;
    return {std::string(known.word), known.kind, known.scale};
  }
  return {name.empty() ? "count" : name, WeightUnit::Kind::count};
}

}  // namespace dwell
