// Takes printed lines apart from either end. These are inline because every line passes through.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "base/time.h"

namespace dwell::scan {

inline constexpr std::size_t kNowhere = std::string_view::npos;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_hex(char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); }
constexpr bool is_name_letter(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

// Whether there are characters, and all pass the test.
template <class Test>
bool consists_of(std::string_view text, Test test) {
  return !text.empty() && std::all_of(text.begin(), text.end(), test);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != kNowhere;
}

template <class Test>
std::string_view take_while(std::string_view& text, Test test) {
  std::size_t size = 0;
  while (size < text.size() && test(text[size])) ++size;
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

template <class Test>
std::string_view take_last_while(std::string_view& text, Test test) {
  std::size_t start = text.size();
  while (start > 0 && test(text[start - 1])) --start;
  const std::string_view taken = text.substr(start);
  text.remove_suffix(taken.size());
  return taken;
}

inline bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool take_last(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

inline std::size_t skip_blanks(std::string_view& text) { return take_while(text, is_blank).size(); }

inline std::size_t skip_last_blanks(std::string_view& text) {
  return take_last_while(text, is_blank).size();
}

inline std::string_view stripped(std::string_view text) {
  skip_blanks(text);
  skip_last_blanks(text);
  return text;
}

inline std::string_view take_first_word(std::string_view& text) {
  skip_blanks(text);
  return take_while(text, [](char c) { return !is_blank(c); });
}

inline std::string_view take_last_word(std::string_view& text) {
  skip_last_blanks(text);
  return take_last_while(text, [](char c) { return !is_blank(c); });
}

inline std::string_view first_word(std::string_view text) { return take_first_word(text); }
inline std::string_view last_word(std::string_view text) { return take_last_word(text); }

template <class Integer>
std::optional<Integer> take_number(std::string_view& text) {
  return parse_integer<Integer>(take_while(text, is_digit));
}

// With or without 0x.
inline std::optional<std::uint64_t> hex_number(std::string_view text) {
  take(text, "0x");
  return parse_integer<std::uint64_t>(text, 16);
}

// "12.000345" or "12,000345". A time past the year 2116 gives kNoTime: perf stamps its off-CPU
// samples so, to have them sorted last.
inline constexpr Nanos kNoTime = -1;
inline std::optional<Nanos> seconds(std::string_view text) {
  constexpr std::uint64_t kLatest = std::numeric_limits<Nanos>::max() / 2 / kSecond;
  constexpr std::size_t kPlaces = 9;
  const auto whole = take_number<std::uint64_t>(text);
  if (!whole || !(take(text, ".") || take(text, ","))) return std::nullopt;
  if (text.size() > kPlaces || !consists_of(text, is_digit)) return std::nullopt;
  Nanos fraction = 0;
  for (std::size_t i = 0; i < kPlaces; ++i) {
    fraction = fraction * 10 + (i < text.size() ? text[i] - '0' : 0);
  }
  return *whole > kLatest ? kNoTime : static_cast<Nanos>(*whole) * kSecond + fraction;
}

}  // namespace dwell::scan
