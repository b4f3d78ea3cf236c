// A weight as text, kept exact: a double would lose the last digits of a day in nanoseconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace dwell {

// digits * 10^exponent.
struct FoldedNumber {
  __int128 digits = 0;
  int exponent = 0;

  // "12", "-3", "31.23", "31,23", or awk's "1.5e+06".
  static std::optional<FoldedNumber> parse(std::string_view text);

  int decimals() const { return exponent < 0 ? -exponent : 0; }
  // In units of 10^-places, to the nearest. Unset if that is too large.
  std::optional<std::int64_t> scaled(int places) const;
};

}  // namespace dwell
