// Puts records in time order. perf empties each CPU's ring in turn, and marks the end of each such
// round: nothing that is written after the next round can be older than the newest of this one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "read/perf_data/event_table.h"

namespace dwell::perf {

class TimeOrder {
 public:
  struct Held {
    Nanos ts = 0;
    const std::byte* data = nullptr;
    std::uint32_t size = 0;
    std::uint32_t stream = 0;  // With the next, where it comes from.
    std::uint64_t offset = 0;
    FileEvent* event = nullptr;
    std::unique_ptr<std::byte[]> copy;

    Bytes bytes() const { return {data, size}; }
  };
  // It may refuse a record that awaits a later one, and all after it, unless `must` is set.
  using Deliver = std::function<bool(const Held& record, bool must)>;

  // Past this, the older half is delivered without waiting for a round. Old files have no rounds.
  static constexpr std::size_t kMostBytes = std::size_t{384} << 20;

  explicit TimeOrder(Deliver deliver, std::size_t most_bytes = kMostBytes)
      : deliver_(std::move(deliver)), most_bytes_(most_bytes) {}

  // Unless its bytes are `lasting`, they are copied.
  void add(Held record, bool lasting);
  void end_round();
  void finish();

 private:
  void sort();
  void deliver(std::size_t count, bool must);

  Deliver deliver_;
  std::size_t most_bytes_;
  std::vector<Held> held_;
  std::size_t sorted_ = 0;       // How many at the front are in order.
  std::size_t bytes_ = 0;        // Of memory.
  std::size_t fresh_bytes_ = 0;  // Of the records that have come since the last delivery.
  Nanos newest_ = 0;
  Nanos newest_of_last_round_ = 0;
};

}  // namespace dwell::perf
