// One row of the timeline in memory: its events in order of time, at about six bytes each.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "base/time.h"

namespace dwell::timeline {

// Times are clamped to this, 104 days: JavaScript counts no further, and sums cannot overflow.
inline constexpr Nanos kLatest = Nanos{1} << 53;
inline constexpr std::size_t kShades = 8;

// What the numbers mean depends on the lane; see Family. Items may overlap, and may be points.
struct Item {
  Nanos ts = 0;
  Nanos dur = 0;
  std::uint32_t value = 0;
  std::uint32_t other = 0;
  std::uint8_t shade = 0;   // Below kShades. Time is added up by this.
  std::uint8_t detail = 0;  // Below 8.

  Nanos end() const { return ts + dur; }
  bool precedes(const Item& next) const { return ts != next.ts ? ts < next.ts : dur < next.dur; }
  bool touches(Nanos from, Nanos to) const { return ts < to && (end() > from || ts >= from); }
};

// All that a pixel shows of its items.
struct Digest {
  std::array<double, kShades> ns{};
  double area = 0;                                                // The sum of value times length.
  std::uint32_t low = std::numeric_limits<std::uint32_t>::max();  // Of the values.
  std::uint32_t high = 0;
  std::uint64_t count = 0;
  Item longest;

  // `length` is the part of the item that counts here.
  void add(const Item& item, Nanos length) {
    ns[item.shade] += static_cast<double>(length);
    area += static_cast<double>(length) * item.value;
    low = std::min(low, item.value);
    high = std::max(high, item.value);
    if (count++ == 0 || item.dur > longest.dur) longest = item;
  }
  void add(const Digest& more);
};

// Items are packed in blocks, each with its digest. A block that falls within one pixel is never
// unpacked, so the cost of a picture is bounded by its width and not by the events in it.
class Lane {
 public:
  static constexpr std::size_t kBlockItems = 128;
  struct Block {
    Nanos ts = 0;
    Nanos end = 0;    // The latest of its own items.
    Nanos reach = 0;  // The latest of these and all earlier ones.
    std::size_t offset = 0;
    Digest digest;
  };
  using Buffer = std::array<Item, kBlockItems>;

  // In any order, though that of time needs no more memory than the result. Then call finish().
  void add(const Item& item);
  void finish();

  // Those that may hold an item that touches the range.
  std::span<const Block> blocks(Nanos from, Nanos to) const;
  std::span<const Item> unpack(const Block& block, Buffer& buffer) const;

  template <class Visit>
  void each(Nanos from, Nanos to, const Visit& visit) const {
    Buffer buffer;
    for (const Block& block : blocks(from, to)) {
      if (block.end < from) continue;
      for (const Item& item : unpack(block, buffer)) {
        if (item.touches(from, to)) visit(item);
      }
    }
  }
  std::vector<Item> items() const;

  // Its neighbours by ts and dur. It need not be in the lane.
  std::optional<Item> after(const Item& item) const;
  std::optional<Item> before(const Item& item) const;

 private:
  void pack(const Item& item);

  std::vector<Block> blocks_;
  std::vector<std::uint8_t> bytes_;
  Item last_;
  std::vector<Item> late_;
};

}  // namespace dwell::timeline
