#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

namespace dwell {

bool Arguments::has(const std::string& name) const { return values.contains(name); }

std::vector<std::string> Arguments::all(const std::string& name) const {
  const auto found = values.find(name);
  return found == values.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  const std::vector<std::string> given = all(name);
  if (given.empty()) return std::nullopt;
  return given.back();
}

std::optional<Nanos> Arguments::duration(const std::string& name) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  return parse_duration(*given, name);
}

std::optional<long> Arguments::integer(const std::string& name, long least, long most) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const auto number = parse_integer<long>(*given);
  if (!number || *number < least || *number > most) {
    throw UsageError(
        fmt::format("{} takes a whole number from {} to {}, not '{}'", name, least, most, *given));
  }
  return number;
}

std::vector<int> Arguments::ids(const std::string& name) const {
  std::vector<int> result;
  for (const std::string& list : all(name)) {
    // pidof separates ids with spaces, and pgrep with newlines.
    for (std::string_view piece : split(list, ',')) {
      do {
        const auto id = parse_integer<int>(take_word(piece));
        if (!id || *id <= 0) {
          throw UsageError(fmt::format("{} takes positive numbers, not '{}'", name, list),
                           name + " 1234,5678");
        }
        result.push_back(*id);
      } while (!trim(piece).empty());
    }
  }
  return result;
}

}  // namespace dwell
