#include "render/weights.h"

#include <fmt/core.h>

#include "base/text.h"
#include "render/numbers.h"

namespace dwell {
namespace {

std::string format_count(std::uint64_t count) {
  if (count < 1'000'000) return with_commas(count);
  double value = static_cast<double>(count) / 1e6;
  const char* prefix = "MGTPE";
  for (; value >= 999.5; ++prefix) value /= 1000;
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, *prefix);
}

}  // namespace

std::string format_weight(std::int64_t weight, const WeightUnit& unit) {
  std::int64_t scaled = 0;
  const bool overflows = __builtin_mul_overflow(weight, unit.scale, &scaled);
  if (unit.kind == WeightUnit::Kind::time && !overflows) return format_duration(scaled);
  const auto bits = static_cast<std::uint64_t>(overflows ? weight : scaled);
  const std::uint64_t size = weight < 0 ? 0 - bits : bits;
  const std::string sign = weight < 0 ? "-" : "";
  if (overflows) return sign + format_count(size) + " " + unit.name;
  if (unit.kind == WeightUnit::Kind::count) return sign + format_count(size);
  constexpr std::uint64_t kTerabyte = 1'000'000'000'000;
  return sign + (size < kTerabyte ? format_bytes(size) : format_count(size) + "B");
}

std::string weight_key(std::string_view key, const WeightUnit& unit) {
  if (unit.is_nanoseconds()) return std::string(key);
  return std::string(key.substr(0, key.size() - 2)) + "weight";
}

std::string describe_event(const SampledEvent& event) {
  if (event.sources.size() < 2) return event.name;
  return event.name + " (merged from " + with_separators(event.sources) + ")";
}

std::string with_separators(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

}  // namespace dwell
