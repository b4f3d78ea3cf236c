// Writes uploads to one shard, each of them once. Those that come while one insert is under way
// share the next, so the cost of a commit is divided among more of them as the load grows.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "fleet/store/flatten.h"
#include "fleet/store/marks.h"

namespace dwell::fleet {

// An upload's rows are written within this time of the state that chose their batch, or are void.
inline constexpr Nanos kLongestInsert = 300 * kSecond;

class Intake {
 public:
  // `clock_shift` is added to the time wherever it stands for an age.
  Intake(Shard& shard, std::function<ShardState()> state, std::function<Nanos()> clock_shift)
      : shard_(shard), state_(std::move(state)), clock_shift_(std::move(clock_shift)) {}

  // Returns once it is durable: true unless it was there before. Throws Error.
  bool add(const Accepted& accepted);

  // The state, at a moment when this process is in the midst of no insert.
  ShardState state_between_inserts();

 private:
  struct Entry {
    UploadRows rows;
    bool done = false;
    bool is_new = false;
    std::exception_ptr failure;
  };

  void wait_for_turn(Entry& own, std::unique_lock<std::mutex>& lock);
  void commit(const std::vector<Entry*>& entries);

  Shard& shard_;
  std::function<ShardState()> state_;
  std::function<Nanos()> clock_shift_;
  Written written_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Entry*> waiting_;
  bool has_leader_ = false;
  Nanos led_since_ = 0;
  bool timed_out_ = false;  // The last commit failed, and took long to.

  std::mutex inserting_;
  Nanos last_insert_ = 0;  // Only the leader uses it.
};

}  // namespace dwell::fleet
