#include "read/perf_data/time_order.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace dwell::perf {
namespace {

// Rounds can be a record or two. Gathering some makes sorting cheap, forgives a writer whose rounds
// are a little off, and lets the build ids of `perf inject` catch up with their mappings.
constexpr std::size_t kLeastBatchBytes = std::size_t{4} << 20;

std::size_t memory_of(const TimeOrder::Held& record) {
  return sizeof record + (record.copy ? record.size : 0);
}

}  // namespace

void TimeOrder::add(Held record, bool lasting) {
  if (!lasting) {
    record.copy = std::make_unique_for_overwrite<std::byte[]>(record.size);
    std::memcpy(record.copy.get(), record.data, record.size);
    record.data = record.copy.get();
  }
  newest_ = std::max(newest_, record.ts);
  bytes_ += memory_of(record);
  fresh_bytes_ += record.size;
  held_.push_back(std::move(record));
  if (bytes_ <= most_bytes_) return;
  sort();
  deliver((held_.size() + 1) / 2, true);
}

void TimeOrder::end_round() {
  const Nanos safe = std::exchange(newest_of_last_round_, newest_);
  if (fresh_bytes_ < kLeastBatchBytes) return;
  sort();
  const auto end = std::partition_point(held_.begin(), held_.end(),
                                        [&](const Held& record) { return record.ts <= safe; });
  deliver(end - held_.begin(), false);
}

void TimeOrder::finish() {
  sort();
  deliver(held_.size(), true);
}

// Records of one time keep the file's order.
void TimeOrder::sort() {
  const auto before = [](const Held& left, const Held& right) { return left.ts < right.ts; };
  const auto fresh = held_.begin() + static_cast<std::ptrdiff_t>(sorted_);
  if (!std::is_sorted(fresh, held_.end(), before)) std::stable_sort(fresh, held_.end(), before);
  std::inplace_merge(held_.begin(), fresh, held_.end(), before);
}

void TimeOrder::deliver(std::size_t count, bool must) {
  auto end = held_.begin();
  for (; count > 0 && deliver_(*end, must); --count, ++end) bytes_ -= memory_of(*end);
  held_.erase(held_.begin(), end);
  sorted_ = held_.size();
  fresh_bytes_ = 0;
}

}  // namespace dwell::perf
