// For open-addressed tables, which take a hash's low bits. std::hash of a number is that number, so
// aligned addresses would crowd into a few slots.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dwell {

struct SpreadHash {
  template <class Number>
  std::size_t operator()(Number number) const {
    const std::uint64_t product = static_cast<std::uint64_t>(number) * 0x9e3779b97f4a7c15;
    return product ^ (product >> 32);
  }
};

}  // namespace dwell
