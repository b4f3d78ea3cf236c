// Copies the rows of an excerpt into new chunks, as if the recording had begun and ended at its
// edges. Only the stacks, locks and arguments that those rows use come along.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ingest/flight/lives.h"
#include "ingest/flight/window.h"

namespace dwell::flight {

class Clipper {
 public:
  explicit Clipper(const Excerpt& excerpt);

  // Each of the excerpt's chunks, in their order.
  void add(const Chunk& chunk);
  std::size_t gathered_bytes() const { return out_.bytes(); }
  Chunk take() { return std::exchange(out_, {}); }
  std::size_t threads() const { return lives_.size(); }

 private:
  // What a row lost at either end.
  struct Trim {
    Nanos before = 0;
    Nanos after = 0;
    Nanos whole = 0;  // Its former length.
  };

  template <class Row>
  std::optional<Trim> clip(Row& row) const;
  template <class Row>
  void add_clipped(const std::vector<Row>& rows, std::vector<Row>& out) const;
  bool inside(Nanos ts) const { return ts >= from_ && ts < to_; }
  ThreadId known(ThreadId thread) const { return lives_.contains(thread) ? thread : ThreadId{}; }
  StackIndex use(StackIndex stack);
  LockId use(LockId lock);
  CallNameId use(CallNameId name);

  void add_wait(Chunk::Wait wait);
  void add_calls(const Chunk& chunk);
  void add_wakes(const std::vector<FutexWakeRow>& wakes);
  void add_affinities(const std::vector<AffinityRow>& rows);
  void add_scheduling(const TraceRows& rows);
  void add_machine(const TraceRows& rows);

  Nanos from_;
  Nanos to_;
  std::map<ThreadId, Life> lives_;
  Chunk out_;

  // Null once they have been copied.
  std::unordered_map<LockId, const Chunk::Lock*> locks_;
  std::unordered_map<CallNameId, const CallNameRow*> call_names_;

  // Of the chunk that is being added.
  const std::vector<UnwoundStack>* stacks_ = nullptr;
  std::vector<std::optional<StackIndex>> copied_stacks_;

  std::uint32_t argument_rows_ = 0;
  // The new ids of wakes, by their old ones less that of the first.
  std::vector<WakeId> wake_ids_;
  WakeId first_wake_{};
  std::uint32_t wakes_ = 0;
};

}  // namespace dwell::flight
