// What an agent and `push` both put an upload together with.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "upload/identity.h"
#include "upload/upload.h"

namespace dwell::upload {

// Numbers distinct frames and stacks.
class StackTable {
 public:
  std::uint32_t number_of(const StackFrame& frame);
  std::uint32_t number_of(const Stack& stack);

  const StackFrame& frame(std::uint32_t number) const { return frames_[number]; }
  const Stack& stack(std::uint32_t number) const { return stacks_[number]; }

  // The upload's series have this table's numbers. Gives it the stacks that they use, numbered
  // afresh.
  void complete(Upload& upload) const;

 private:
  std::vector<StackFrame> frames_;
  std::vector<Stack> stacks_;
  std::unordered_map<Hash, std::uint32_t> frame_numbers_, stack_numbers_;
};

// For a frame named MODULE+0xADDRESS, in a module with that build id. Any other is just its name.
StackFrame frame_named(std::string name, const std::string& build_id);

// Adds up one series. The order of the calls makes no difference to the result.
class SumTally {
 public:
  struct Place {
    std::uint32_t stack = 0;
    State state = State::running;
    bool for_work = false;
  };

  void add(Place place, std::int64_t weight);
  // `count` waits of that length.
  void add_waits(Place place, Nanos dur, Nanos weight, double count);
  std::vector<StackSum> sums() const;

 private:
  struct Cell {
    std::int64_t weight = 0;
    std::int64_t count = 0;  // In 256ths, whose sums are exact.
    Nanos longest = 0;
  };
  static constexpr int kNoWait = -1;

  std::map<std::tuple<std::uint32_t, State, bool, int>, Cell> cells_;  // The last is the bucket.
};

// Waiting for work is no stall, but waiting long for a CPU once the work has come is one.
inline void keep_only_queueing(LongWait& wait, Nanos queued, State state) {
  wait.ts += wait.dur - queued;
  wait.dur = queued;
  wait.state = state;
}

// Drops long waits until `most` are left, and counts them among the losses. It takes from the
// stacks that have the most, the shortest first, so a rare stall outlasts a crowd of routine ones.
void limit_long_waits(Upload& upload, std::size_t most);

}  // namespace dwell::upload
