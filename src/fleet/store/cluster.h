// The shards of a store. A host's data is all on one, so answers from several simply add up.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "fleet/store/intake.h"
#include "fleet/store/upkeep.h"

namespace dwell::fleet {

// Any thread may call. Every call throws Error rather than answer from a part of the data.
class Cluster {
 public:
  // `clock_shift` lets a test make the data older.
  explicit Cluster(
      std::vector<std::unique_ptr<Shard>> shards,
      std::function<Nanos()> clock_shift = [] { return Nanos{0}; });

  // Returns once it is durable: true unless it was there before. An id counts once, however often
  // it comes: through one server or two at once, with other times than before, after a failure half
  // way, or after it was rolled up. It needs only its host's shard.
  bool add(const Accepted& accepted);
  void keep_up(const Retention& retention);
  // Makes the tables that are missing. Throws NoAnswer if a shard is down and no other is at fault.
  void check();
  // Those that fail, or do not answer within a few seconds.
  std::size_t shards_down();
  std::size_t shards() const { return members_.size(); }

  // Asks all shards at once. `visit` gets the rows one at a time, in no order.
  using Statement = std::function<std::string(const Shard&, const ShardState&)>;
  void query(const Statement& statement, const std::function<void(AnswerRow&)>& visit);

 private:
  struct Member {
    std::unique_ptr<Shard> shard;
    std::optional<Intake> intake;
    std::mutex preparing;
    bool prepared = false;
  };

  void prepare(std::size_t index);
  ShardState state_of(std::size_t index);
  void on_each(const std::function<void(std::size_t)>& work);

  std::function<Nanos()> clock_shift_;
  std::vector<Member> members_;
  std::mutex probing_;
  std::vector<std::shared_future<void>> probes_;  // Last, since their threads use the others.
};

}  // namespace dwell::fleet
