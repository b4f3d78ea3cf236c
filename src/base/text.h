// Small tools for text, including text that comes from a target or a file and cannot be trusted.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dwell {

std::string_view trim(std::string_view text);

// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// Removes the first word from `text`, with the white space before it, and returns the word.
std::string_view take_word(std::string_view& text);

// The whole text as an integer, without a prefix such as 0x.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Bytes that are not UTF-8 become \xNN. Linux cuts thread names in the middle of a character.
std::string valid_utf8(std::string_view text);

// As valid_utf8, and control characters become \xNN too, so a terminal obeys none of the text.
std::string printable(std::string_view text);

std::string to_hex(std::span<const std::byte> bytes);

// "3.1 MB", in powers of 1000.
std::string format_bytes(std::uint64_t bytes);

}  // namespace dwell
