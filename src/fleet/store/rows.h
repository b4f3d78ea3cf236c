// The rows that an upload becomes. tables.cpp has their columns, in the order of cells().
//
// Text is stored once, in `texts`, and known everywhere else by its hash. So no user's text is ever
// part of a statement.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "upload/identity.h"

namespace dwell::fleet {

using upload::Hash;

inline constexpr Nanos kHour = 3600 * kSecond;
inline constexpr std::int8_t kNoWait = -1;  // In place of a bucket.
inline constexpr std::int8_t kNoWaker = -1;

// In `watches`, `weight` is the time observed and `longest` the interval's length; or `stack` is
// the cause of a loss, and `weight` its count. Rows with the same `start` and `waits` were watched
// side by side.
struct SumRow {
  Nanos start = 0;
  Hash event{};
  Hash series{};
  Hash host{};
  Hash stack{};
  std::int8_t state = 0;
  std::int8_t for_work = 0;
  std::int8_t bucket = kNoWait;
  std::int64_t weight = 0;
  double waits = 0;
  Nanos longest = 0;

  auto cells() const {
    return std::tie(start, event, series, host, stack, state, for_work, bucket, weight, waits,
                    longest);
  }
};

// One report of a long wait. The one with the greatest `dur` counts.
struct LongWaitRow {
  Hash id{};
  Nanos ts = 0;
  Nanos dur = 0;
  Hash series{};
  Hash host{};
  Hash stack{};
  std::int8_t state = 0;
  std::int8_t ended = 0;
  std::int8_t timed = 0;  // The thread asked to sleep.
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  Hash thread{};
  Hash syscall{};
  std::int8_t waker_kind = kNoWaker;
  std::int64_t waker_tid = 0;
  Hash waker_thread{};
  Hash waker_stack{};
  std::int8_t maybe_idle = 0;

  auto cells() const {
    return std::tie(id, ts, dur, series, host, stack, state, ended, timed, pid, tid, thread,
                    syscall, waker_kind, waker_tid, waker_thread, waker_stack, maybe_idle);
  }
};

struct LabelRow {
  Hash name{};
  Hash content{};
  Hash series{};

  auto cells() const { return std::tie(name, content, series); }
};

// It serves each long wait of its host that overlaps its time.
struct FlightRow {
  Hash hash{};  // The id of the wait that triggered it.
  Hash host{};
  Nanos ts = 0;
  Nanos dur = 0;
  std::string body;

  auto cells() const { return std::tie(hash, host, ts, dur, body); }
};

struct TextRow {
  Hash hash{};
  std::string body;

  auto cells() const { return std::tie(hash, body); }
};

// Says that an upload's other rows are all there.
struct ReceiptRow {
  Nanos sent = 0;  // Its start on the sender's clock, by which receipts are in order.
  std::int64_t id_high = 0;
  std::int64_t id_low = 0;
  Nanos start = 0;
  Nanos deadline = 0;  // It is void if it reached the shard later.

  auto cells() const { return std::tie(sent, id_high, id_low, start, deadline); }
};

// Every row is stored after two more cells: the hour in which it reached the shard, and a number
// for that attempt to store it.
struct UploadRows {
  std::int64_t batch = 0;
  std::int64_t attempt = 0;

  std::vector<TextRow> texts;
  std::vector<LabelRow> labels;
  std::vector<SumRow> sums;
  std::vector<SumRow> watches;
  std::vector<LongWaitRow> long_waits;
  std::vector<FlightRow> flights;
  std::vector<ReceiptRow> receipts;  // One.
};

// Calls `visit` with each table's name and its member. No table's rows need a later one's.
template <class Visit>
void for_each_table(Visit visit) {
  visit("texts", &UploadRows::texts);
  visit("labels", &UploadRows::labels);
  visit("sums", &UploadRows::sums);
  visit("watches", &UploadRows::watches);
  visit("long_waits", &UploadRows::long_waits);
  visit("flights", &UploadRows::flights);
  visit("receipts", &UploadRows::receipts);
}

}  // namespace dwell::fleet
