#include "analysis/timeline/lane.h"

#include <utility>

namespace dwell::timeline {
namespace {

// An item is a byte of shade, detail and these flags, and then its numbers, seven bits to a byte.
constexpr std::uint8_t kHasGap = 1 << 6;  // It does not begin where the last one ended.
constexpr std::uint8_t kHasOther = 1 << 7;

void put(std::uint8_t*& at, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *at++ = static_cast<std::uint8_t>(number | 0x80);
  *at++ = static_cast<std::uint8_t>(number);
}

std::uint64_t take(const std::uint8_t*& at) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const std::uint8_t byte = *at++;
    number |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
}

std::uint64_t fold_sign(Nanos gap) { return gap < 0 ? -2 * gap - 1 : 2 * gap; }
Nanos unfold_sign(std::uint64_t folded) {
  const auto half = static_cast<Nanos>(folded / 2);
  return folded % 2 != 0 ? -half - 1 : half;
}

}  // namespace

void Digest::add(const Digest& more) {
  for (std::size_t shade = 0; shade < kShades; ++shade) ns[shade] += more.ns[shade];
  area += more.area;
  low = std::min(low, more.low);
  high = std::max(high, more.high);
  if (count == 0 || more.longest.dur > longest.dur) longest = more.longest;
  count += more.count;
}

void Lane::add(const Item& item) {
  Item bounded = item;
  bounded.ts = std::clamp(item.ts, -kLatest, kLatest);
  bounded.dur = std::clamp<Nanos>(item.dur, 0, kLatest - bounded.ts);
  bounded.shade %= kShades;
  bounded.detail %= 8;
  if (!blocks_.empty() && bounded.precedes(last_)) return late_.push_back(bounded);
  pack(bounded);
}

void Lane::pack(const Item& item) {
  Nanos gap = item.ts - last_.end();
  if (blocks_.empty() || blocks_.back().digest.count == kBlockItems) {
    const Nanos reach = blocks_.empty() ? item.ts : blocks_.back().reach;
    blocks_.push_back({.ts = item.ts, .end = item.ts, .reach = reach, .offset = bytes_.size()});
    gap = 0;
  }
  Block& block = blocks_.back();
  block.end = std::max(block.end, item.end());
  block.reach = std::max(block.reach, block.end);
  block.digest.add(item, item.dur);
  last_ = item;

  std::array<std::uint8_t, 32> packed{};
  std::uint8_t* at = packed.data();
  *at++ = static_cast<std::uint8_t>(item.shade | item.detail << 3 | (gap != 0 ? kHasGap : 0) |
                                    (item.other != 0 ? kHasOther : 0));
  if (gap != 0) put(at, fold_sign(gap));
  put(at, item.dur);
  put(at, item.value);
  if (item.other != 0) put(at, item.other);
  for (const std::uint8_t* byte = packed.data(); byte != at; ++byte) bytes_.push_back(*byte);
}

void Lane::finish() {
  if (!late_.empty()) {
    const auto by_time = [](const Item& a, const Item& b) { return a.precedes(b); };
    std::vector<Item> all = items();
    const auto middle = all.insert(all.end(), late_.begin(), late_.end());
    std::sort(middle, all.end(), by_time);
    std::inplace_merge(all.begin(), middle, all.end(), by_time);
    *this = {};
    for (const Item& item : all) pack(item);
  }
  blocks_.shrink_to_fit();
  bytes_.shrink_to_fit();
}

std::span<const Lane::Block> Lane::blocks(Nanos from, Nanos to) const {
  const auto first = std::partition_point(blocks_.begin(), blocks_.end(),
                                          [&](const Block& block) { return block.reach < from; });
  return {first, std::partition_point(first, blocks_.end(),
                                      [&](const Block& block) { return block.ts < to; })};
}

std::span<const Item> Lane::unpack(const Block& block, Buffer& buffer) const {
  const std::span items = std::span(buffer).first(block.digest.count);
  const std::uint8_t* at = bytes_.data() + block.offset;
  Nanos end = block.ts;
  for (Item& item : items) {
    const std::uint8_t head = *at++;
    item.shade = head & 7;
    item.detail = head >> 3 & 7;
    item.ts = end + ((head & kHasGap) != 0 ? unfold_sign(take(at)) : 0);
    item.dur = static_cast<Nanos>(take(at));
    item.value = static_cast<std::uint32_t>(take(at));
    item.other = (head & kHasOther) != 0 ? static_cast<std::uint32_t>(take(at)) : 0;
    end = item.end();
  }
  return items;
}

std::vector<Item> Lane::items() const {
  std::vector<Item> all;
  all.reserve(blocks_.size() * kBlockItems);
  each(-kLatest, kLatest + 1, [&](const Item& item) { all.push_back(item); });
  return all;
}

std::optional<Item> Lane::after(const Item& item) const {
  auto block = std::partition_point(blocks_.begin(), blocks_.end(),
                                    [&](const Block& other) { return other.ts < item.ts; });
  if (block != blocks_.begin()) --block;
  for (Buffer buffer; block != blocks_.end(); ++block) {
    for (const Item& other : unpack(*block, buffer)) {
      if (item.precedes(other)) return other;
    }
  }
  return std::nullopt;
}

std::optional<Item> Lane::before(const Item& item) const {
  auto block = std::partition_point(blocks_.begin(), blocks_.end(),
                                    [&](const Block& other) { return other.ts <= item.ts; });
  for (Buffer buffer; block != blocks_.begin();) {
    const std::span<const Item> items = unpack(*--block, buffer);
    for (auto other = items.rbegin(); other != items.rend(); ++other) {
      if (other->precedes(item)) return *other;
    }
  }
  return std::nullopt;
}

}  // namespace dwell::timeline
