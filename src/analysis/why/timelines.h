// What every thread and CPU did, in memory and in order of time, for the walk to jump about in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/why/chain.h"

namespace dwell::why {

// Items with `ts` and `end` that do not overlap.
template <class Item>
class Track {
 public:
  void add(const Item& item) {
    sorted_ = sorted_ && (items_.empty() || items_.back().ts <= item.ts);
    items_.push_back(item);
  }
  void sort() {
    if (sorted_) return;
    std::sort(items_.begin(), items_.end(),
              [](const Item& a, const Item& b) { return a.ts < b.ts; });
  }

  void reserve(std::size_t count) { items_.reserve(count); }

  using Iterator = typename std::vector<Item>::const_iterator;
  Iterator begin() const { return items_.begin(); }
  Iterator end() const { return items_.end(); }

  // The first that ends after `ts`. A walk mostly moves on by little, so the search widens from
  // where the last one ended.
  Iterator seek(Nanos ts) const {
    const auto is_over = [ts](const Item& item) { return item.end <= ts; };
    const std::ptrdiff_t size = std::ssize(items_);
    std::ptrdiff_t low = last_;
    std::ptrdiff_t high = last_;
    for (std::ptrdiff_t step = 1; low > 0 && !is_over(items_[low - 1]); step *= 2) {
      high = low - 1;
      low = std::max<std::ptrdiff_t>(low - step, 0);
    }
    for (std::ptrdiff_t step = 1; high < size && is_over(items_[high]); step *= 2) {
      low = high + 1;
      high = std::min(high + step, size);
    }
    const auto at = std::partition_point(begin() + low, begin() + high, is_over);
    last_ = at - begin();
    return at;
  }

  // Null if there are none.
  const Item* nearest(Nanos ts) const {
    const auto at = seek(ts);
    if (at == begin()) return at == end() ? nullptr : &*at;
    return at == end() || ts - at[-1].end < at->ts - ts ? &at[-1] : &*at;
  }

 private:
  std::vector<Item> items_;
  bool sorted_ = true;
  mutable std::ptrdiff_t last_ = 0;
};

struct Span {
  Nanos ts = 0;
  Nanos end = 0;
  ThreadId waker{};  // If the cause is Cause::waker.
  std::uint16_t cpu = 0;
  State state = State::unknown;
  Cause cause = Cause::lost;
};

struct Wait {
  Nanos ts = 0;
  Nanos end = 0;
  Span sleep;          // Empty for a preemption.
  Nanos released = 0;  // It was throttled from the sleep's end until then, and runnable after.
  double count = 1;    // The waits that it stands for.
  std::uint32_t path = kNoPath;
  NameId lock{};

  bool is_sampled() const { return count != 1; }
  Span throttled() const {
    return {sleep.end, released, {}, 0, State::throttled, Cause::throttling};
  }
  Span runnable() const { return {released, end, {}, 0, State::runnable, Cause::cpu}; }
};

struct Timeline;

// A point in time.
struct Sample {
  Nanos ts = 0;
  Nanos end = 0;
  Nanos weight = 0;
  const Timeline* thread = nullptr;
  std::uint32_t path = kNoPath;
  Cause cause = Cause::code;  // Otherwise it is a total of time whose stacks were not kept.
};

struct Timeline {
  ThreadId id{};
  FrameId name{};
  FrameId label{};  // As in Step.
  Nanos start = 0;
  Nanos end = 0;
  Track<Span> spans;  // In a trace, all. Otherwise those of the waits that were not sampled.
  Track<Wait> waits;
  Track<Sample> samples;
  std::unordered_map<std::uint64_t, Track<Wait>> waits_by_likeness;  // Only in a trace.

  // For a wait that begins with this span and got no stack: the nearest that ended as it did.
  const Wait* wait_like(const Span& first) const;
};

struct Turn {
  Nanos ts = 0;
  Nanos end = 0;
  const Timeline* thread = nullptr;
};

// In the rest of the time it ran tasks that were not recorded.
struct CpuTimeline {
  Track<Turn> running;
  Track<Turn> idle;
};

class Timelines {
 public:
  // Holds every thread, whatever is selected, but only for the time of these windows.
  Timelines(const Recording& recording, Profile& profile, std::span<const Window> windows);
  Timelines(const Timelines&) = delete;
  Timelines& operator=(const Timelines&) = delete;

  bool traced() const { return traced_; }
  Nanos period() const { return period_; }  // The widest of the sampling.
  // Why a long stretch may lack both waits and samples.
  Cause cause_of_silence() const { return silence_; }

  const Timeline* find(ThreadId id) const;
  const CpuTimeline& on_cpu(std::uint16_t number) const;             // That of a traced span.
  const Track<Sample>& cpu_samples() const { return cpu_samples_; }  // Empty in a trace.

 private:
  Timeline* thread(std::int64_t id);
  CpuTimeline& cpu(std::int64_t given);
  void load_threads(const Recording& recording, Profile& profile);
  void load_waits(const Recording& recording, Profile& profile);
  void load_samples(const Recording& recording, const Profile& profile);
  void make_room_for_trace(const Recording& recording);
  void add_span(Timeline& owner, const Result& rows, std::size_t row);
  void load_trace(const Recording& recording, std::span<const Window> windows);

  bool traced_;
  Nanos period_ = kMillisecond;
  Cause silence_ = Cause::lost;
  std::unordered_map<ThreadId, Timeline> threads_;
  std::vector<CpuTimeline> cpus_;
  Track<Sample> cpu_samples_;
};

}  // namespace dwell::why
