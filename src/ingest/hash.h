// Hashes that stand for a list of numbers. Tables keep the hash alone, not the list: at 64 bits, a
// million distinct stacks collide once in some thirty million recordings.
#pragma once

#include <xxhash.h>

#include <cstdint>
#include <ranges>
#include <type_traits>

namespace dwell {

class ListHash {
 public:
  void add(std::uint64_t number) {
    // A bijection in which every bit of the input reaches every bit of the output (SplitMix64).
    std::uint64_t mixed = (value_ ^ number) + 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    value_ = mixed ^ (mixed >> 31);
  }

  template <std::ranges::contiguous_range List>
  void add_all(const List& list) {
    using Item = std::ranges::range_value_t<List>;
    static_assert(std::has_unique_object_representations_v<Item>);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers.
    add(list.empty() ? 0 : XXH3_64bits(list.data(), list.size() * sizeof(Item)));
  }

  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace dwell
