// Reads the integers of a machine of either byte order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/byte_cursor.h"

namespace dwell::perf {

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline Bytes as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

class SwappingCursor : public ByteCursor {
 public:
  SwappingCursor(Bytes bytes, bool swapped) : ByteCursor(bytes), swapped_(swapped) {}

  // An integer, or an enumeration.
  template <class T>
  T read() {
    auto bytes = ByteCursor::read<std::array<std::byte, sizeof(T)>>();
    if (swapped_) std::reverse(bytes.begin(), bytes.end());
    return std::bit_cast<T>(bytes);
  }
  std::uint32_t u32() { return read<std::uint32_t>(); }
  std::uint64_t u64() { return read<std::uint64_t>(); }

  // Fails also if the product overflows.
  Bytes take_array(std::uint64_t count, std::uint64_t size) {
    std::uint64_t total = 0;
    return take(__builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
  }

  // A field of `size` bytes, up to its first NUL.
  std::string_view padded_text(std::uint64_t size) {
    const std::string_view text = as_text(take(size));
    return text.substr(0, text.find('\0'));
  }

 private:
  bool swapped_;
};

struct RecordHeader {
  static constexpr std::size_t kSize = 8;

  std::uint32_t type = 0;
  std::uint16_t misc = 0;
  std::uint16_t size = 0;

  static RecordHeader read(SwappingCursor& cursor) {
    return {cursor.u32(), cursor.read<std::uint16_t>(), cursor.read<std::uint16_t>()};
  }
};

}  // namespace dwell::perf
