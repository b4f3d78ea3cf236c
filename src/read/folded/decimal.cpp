#include "read/folded/decimal.h"

#include "base/text.h"

namespace dwell {
namespace {

constexpr int kMostDigits = 36;

}  // namespace

std::optional<FoldedNumber> FoldedNumber::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  FoldedNumber number;
  int count = 0;
  bool in_fraction = false;
  for (; !text.empty() && text[0] != 'e' && text[0] != 'E'; text.remove_prefix(1)) {
    if (!in_fraction && (text[0] == '.' || text[0] == ',')) {
      in_fraction = true;
      continue;
    }
    if (text[0] < '0' || text[0] > '9' || ++count > kMostDigits) return std::nullopt;
    number.digits = number.digits * 10 + (text[0] - '0');
    if (in_fraction) --number.exponent;
  }
  if (count == 0) return std::nullopt;
  if (!text.empty()) {
    const auto power = parse_integer<std::int8_t>(text.substr(text.substr(1, 1) == "+" ? 2 : 1));
    if (!power) return std::nullopt;
    number.exponent += *power;
  }
  for (; number.exponent < 0 && number.digits % 10 == 0; ++number.exponent) number.digits /= 10;
  if (negative) number.digits = -number.digits;
  return number;
}

std::optional<std::int64_t> FoldedNumber::scaled(int places) const {
  __int128 value = digits < 0 ? -digits : digits;
  int shift = exponent + places;
  for (; shift > 0 && value <= INT64_MAX; --shift) value *= 10;
  for (; shift < 0; ++shift) value = (value + (shift == -1 ? 5 : 0)) / 10;
  if (value > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(digits < 0 ? -value : value);
}

}  // namespace dwell
