#include "render/numbers.h"

#include <fmt/core.h>

namespace dwell {

double percent(Nanos part, Nanos whole) {
  return whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string format_share(Nanos part, Nanos whole) {
  const double share = percent(part, whole);
  if (part > 0 && share < 0.005) return "<0.01%";
  return fmt::format("{:.{}f}%", share, share < 0.995 ? 2 : 1);
}

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}", with_commas(count),
                     plural.empty() ? std::string(noun) + "s" : std::string(plural));
}

std::string with_commas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3;) text.insert(end -= 3, ",");
  return text;
}

}  // namespace dwell
