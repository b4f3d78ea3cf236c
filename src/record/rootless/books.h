// What the ledgers of all threads share: the sink, the stack budget, and how much was estimated.
#pragma once

#include <cstdint>
#include <random>

#include "record/recorder.h"

namespace dwell::rootless {

class Books {
 public:
  // `period` is the time that a row stands for while the budget lasts.
  Books(const RecordOptions& options, Nanos period, Sink& sink,
        std::uint32_t seed = std::random_device{}());

  const RecordOptions& options() const { return options_; }
  Sink& sink() const { return *sink_; }
  // Whatever the work writes goes to `aside` instead, and is not counted.
  template <class Work>
  void divert(Sink& aside, Work work) {
    const Books before = *this;
    sink_ = &aside;
    work();
    *this = before;
  }

  Nanos base_period() const { return base_period_; }
  // The time that a row should stand for: the base period, or more while rows exceed the budget.
  Nanos period() const { return period_; }
  // Call at every poll.
  void adjust_period(Nanos now);
  // Takes a row from the separate budget of --keep-over, if the wait is long enough and it has one.
  bool keeps(Nanos duration);

  // From 0 to `bound`, which is excluded.
  Nanos random_below(Nanos bound);

  enum class Origin : std::uint8_t {
    observed,
    estimated,  // The stack comes from a look nearby.
    unseen      // Not even the state is known.
  };
  void count_row(Origin origin, Nanos weight);
  // Writes the counts to `meta`.
  void report() const;
  // The same, and the loss if much time went unseen.
  void close() const;

 private:
  RecordOptions options_;
  Sink* sink_;
  Nanos base_period_;
  Nanos period_;
  Nanos widest_period_;
  std::minstd_rand random_;

  Nanos window_start_ = 0;
  std::uint64_t window_rows_ = 0;
  std::uint64_t window_kept_ = 0;

  std::uint64_t estimated_rows_ = 0;
  std::uint64_t unseen_rows_ = 0;
  Nanos total_ns_ = 0;
  Nanos estimated_ns_ = 0;
  Nanos unseen_ns_ = 0;
};

}  // namespace dwell::rootless
