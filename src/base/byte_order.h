// Unsigned integers of up to eight bytes, whose width and byte order a file chooses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace dwell {

inline std::uint64_t load_unsigned(std::span<const std::byte> bytes, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const std::byte next = bytes[big_endian ? i : bytes.size() - 1 - i];
    value = value << 8 | std::to_integer<std::uint64_t>(next);
  }
  return value;
}

inline void store_unsigned(std::uint64_t value, std::span<std::byte> bytes, bool big_endian) {
  for (std::size_t i = 0; i < bytes.size(); ++i, value >>= 8) {
    bytes[big_endian ? bytes.size() - 1 - i : i] = static_cast<std::byte>(value);
  }
}

}  // namespace dwell
