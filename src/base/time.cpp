#include "base/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace dwell {
namespace {

Nanos now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

std::optional<Nanos> unit_named(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Nanos>, 10> kUnits{{
      {"ns", 1},
      {"us", kMicrosecond},
      {"\u00b5s", kMicrosecond},
      {"\u03bcs", kMicrosecond},
      {"ms", kMillisecond},
      {"s", kSecond},
      {"m", 60 * kSecond},
      {"min", 60 * kSecond},
      {"h", 3600 * kSecond},
      {"d", kDay},
  }};
  for (const auto& [unit, length] : kUnits) {
    if (unit == name) return length;
  }
  return std::nullopt;
}

std::optional<double> sum_of_terms(std::string_view text) {
  if (text == "0") return 0;
  double total = 0;
  do {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    if (error != std::errc{} || !std::isfinite(number) || std::signbit(number)) return std::nullopt;
    text.remove_prefix(end - text.data());
    const std::size_t unit_size = std::min(text.find_first_of("0123456789"), text.size());
    const std::optional<Nanos> unit = unit_named(trim(text.substr(0, unit_size)));
    if (!unit) return std::nullopt;
    total += number * static_cast<double>(*unit);
    text.remove_prefix(unit_size);
  } while (!text.empty());
  return total;
}

}  // namespace

Nanos monotonic_now() { return now(CLOCK_MONOTONIC); }
Nanos realtime_now() { return now(CLOCK_REALTIME); }

Nanos parse_duration(std::string_view text, std::string_view option) {
  const std::optional<double> total = sum_of_terms(trim(text));
  if (!total || *total > static_cast<double>(kLargestTime)) {
    throw UsageError(fmt::format("{}: '{}' is not a duration", option, text),
                     "a number with a unit, such as 50us, 10ms, 2s or 1h");
  }
  return std::llround(*total);
}

std::string format_duration(Nanos duration) {
  constexpr std::array<std::pair<std::string_view, Nanos>, 3> kUnits{
      {{"s", kSecond}, {"ms", kMillisecond}, {"us", kMicrosecond}}};
  for (const auto& [unit, length] : kUnits) {
    const double value = static_cast<double>(duration) / static_cast<double>(length);
    const double size = std::abs(value);
    if (size < 0.9995) continue;
    return fmt::format("{:.{}f} {}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, unit);
  }
  return fmt::format("{} ns", duration);
}

}  // namespace dwell
