// Reads values from untrusted bytes. Past the end it gives zeros and stays failed, so a parser
// checks ok() once per record instead of once per field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace dwell {

using Bytes = std::span<const std::byte>;

class ByteCursor {
 public:
  explicit ByteCursor(Bytes bytes) : bytes_(bytes) {}

  bool ok() const { return ok_; }
  std::size_t position() const { return position_; }
  std::size_t remaining() const { return bytes_.size() - position_; }

  void fail() {
    ok_ = false;
    position_ = bytes_.size();
  }

  Bytes take(std::uint64_t size) {
    if (size > remaining()) {
      fail();
      return {};
    }
    position_ += size;
    return bytes_.subspan(position_ - size, size);
  }

  template <class T>
  T read() {
    T value{};
    const Bytes source = take(sizeof value);
    if (!source.empty()) std::memcpy(&value, source.data(), sizeof value);
    return value;
  }

  // Up to a NUL, which is passed over.
  std::string_view c_string() {
    const std::string_view rest(reinterpret_cast<const char*>(bytes_.data()) + position_,
                                remaining());
    const std::size_t size = rest.find('\0');
    if (size == std::string_view::npos) {
      fail();
      return {};
    }
    position_ += size + 1;
    return rest.substr(0, size);
  }

  std::uint64_t uleb128() { return leb128(false); }
  std::int64_t sleb128() { return static_cast<std::int64_t>(leb128(true)); }

 private:
  std::uint64_t leb128(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) != 0) continue;
      const bool extend = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
      return extend ? value | (~std::uint64_t{0} << (shift + 7)) : value;
    }
    fail();
    return 0;
  }

  Bytes bytes_;
  std::size_t position_ = 0;
  bool ok_ = true;
};

}  // namespace dwell
