#include "fleet/store/intake.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

namespace dwell::fleet {

// Each waiting upload holds one of the server's threads. So that a shard which hangs does not get
// them all, its uploads are turned away, and after a time-out they hardly wait.
void Intake::wait_for_turn(Entry& own, std::unique_lock<std::mutex>& lock) {
  waiting_.push_back(&own);
  while (!own.done && has_leader_) {
    const Nanos patience = timed_out_ ? kSecond / 2 : 10 * kSecond;
    const Nanos left = led_since_ + patience - monotonic_now();
    if (left > 0) {
      changed_.wait_for(lock, std::chrono::nanoseconds(left));
    } else if (std::erase(waiting_, &own) > 0) {
      throw NoAnswer(shard_.name() + " is not keeping up", "the upload can be sent again");
    } else {
      changed_.wait(lock);
    }
  }
}

bool Intake::add(const Accepted& accepted) {
  Entry own{flatten(accepted, written_, realtime_now() + clock_shift_())};
  std::unique_lock lock(mutex_);
  wait_for_turn(own, lock);
  if (!own.done) {
    has_leader_ = true;
    led_since_ = monotonic_now();
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::nanoseconds(
        last_insert_ + shard_.dialect().between_inserts - monotonic_now()));
    last_insert_ = monotonic_now();
    lock.lock();
    const std::vector<Entry*> entries = std::exchange(waiting_, {});
    lock.unlock();
    std::exception_ptr failure;
    try {
      commit(entries);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    for (Entry* entry : entries) {
      entry->done = true;
      entry->failure = failure;
    }
    has_leader_ = false;
    timed_out_ = failure && monotonic_now() - led_since_ > 5 * kSecond;
    changed_.notify_all();
  }
  if (own.failure) std::rethrow_exception(own.failure);
  return own.is_new;
}

void Intake::commit(const std::vector<Entry*>& entries) {
  const std::lock_guard lock(inserting_);
  const Nanos began = monotonic_now();
  const ShardState state = state_();

  std::set<Nanos> times;
  std::set<std::int64_t> ids;
  for (const Entry* entry : entries) {
    times.insert(entry->rows.receipts[0].sent);
    ids.insert(entry->rows.receipts[0].id_low);
  }
  std::set<std::pair<std::int64_t, std::int64_t>> stored;
  shard_.query(fmt::format("SELECT id_high, id_low FROM receipts WHERE sent BETWEEN {} AND {} "
                           "AND sent IN ({}) AND id_low IN ({}) AND {}",
                           *times.begin(), *times.rbegin(), fmt::join(times, ","),
                           fmt::join(ids, ","), is_valid_receipt(shard_)),
               [&](AnswerRow& row) {
                 stored.insert({row.integer(), row.integer()});
               });

  std::vector<const UploadRows*> fresh;
  std::unordered_set<Hash> spelt;
  for (Entry* entry : entries) {
    UploadRows& rows = entry->rows;
    ReceiptRow& receipt = rows.receipts[0];
    entry->is_new = stored.emplace(receipt.id_high, receipt.id_low).second;
    if (!entry->is_new) continue;
    // Were the clock set back, the hour might have been rolled up already.
    rows.batch = std::max((state.now + clock_shift_()) / kHour, state.first_unrolled);
    rows.attempt = new_attempt();
    receipt.deadline = state.now + kLongestInsert;
    std::erase_if(rows.texts, [&](const TextRow& row) { return !spelt.insert(row.hash).second; });
    fresh.push_back(&rows);
  }
  if (!fresh.empty()) shard_.insert(fresh);
  // The receipts may be void. If they are not, the next try finds them.
  if (monotonic_now() - began > kLongestInsert - 10 * kSecond) {
    throw Error(shard_.name() + " took too long to store the upload");
  }
  for (const UploadRows* rows : fresh) written_.add(*rows);
}

ShardState Intake::state_between_inserts() {
  const std::lock_guard lock(inserting_);
  return state_();
}

}  // namespace dwell::fleet
