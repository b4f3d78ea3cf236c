#include "ingest/flight/trigger.h"

#include <unistd.h>

#include <algorithm>

namespace dwell::flight {
namespace {

constexpr Nanos kLeastInterval = kSecond;
constexpr Nanos kLongestRest = 3600 * kSecond;
// So many long waits at once will do, should the judge be slow.
constexpr std::size_t kMostUnjudgedBytes = std::size_t{16} << 20;

// What a sleep is for shows in the program's frames. A kernel thread's has none, nor has one whose
// stack could not be read.
bool can_be_judged(const WaitRow& row, const UnwoundStack& stack) {
  return row.state != State::unknown && (row.state != State::sleeping || !stack.user.empty());
}

}  // namespace

Trigger::Trigger(const PipelineOptions& options, Nanos least, Nanos window)
    : least_(least), window_(window), judge_(options) {
  // So that the first stall need not wait for the judge's database.
  judging_.start([this] { return judge_.stalls_among({}); });
}

void Trigger::consider(const Chunk& chunk, std::size_t first, const Threads& threads) {
  std::unordered_map<ThreadId, const ThreadRow*> rows;
  for (std::size_t i = first; i < chunk.waits.size(); ++i) {
    const WaitRow& row = chunk.waits[i].row;
    if (row.dur < least_ || unjudged_.bytes() > kMostUnjudgedBytes) continue;
    const UnwoundStack& stack = chunk.stacks[raw(chunk.waits[i].stack)];
    if (!can_be_judged(row, stack)) continue;
    if (rows.empty()) {
      for (const auto& entry : threads.all()) rows[entry.second.row.id] = &entry.second.row;
    }
    const ThreadRow* thread = rows[row.thread];
    if (thread == nullptr || thread->pid == Pid{getpid()}) continue;

    Chunk::Wait& wait = unjudged_.waits.emplace_back(chunk.waits[i]);
    wait.stack = unjudged_.add(stack);
    if (wait.waker_stack) wait.waker_stack = unjudged_.add(chunk.stacks[raw(*wait.waker_stack)]);
    unjudged_.threads.push_back(*thread);
    const Nanos seen = row.ts + row.dur;
    unjudged_since_ = std::min(unjudged_since_.value_or(seen), seen);
  }
}

void Trigger::advance() {
  if (judging_.done()) collect();
  if (judging_.busy() || !unjudged_since_) return;
  judging_since_ = std::exchange(unjudged_since_, std::nullopt);
  judging_.start([this, chunk = std::exchange(unjudged_, {})]() mutable {
    return judge_.stalls_among(std::move(chunk));
  });
}

void Trigger::settle() {
  for (advance(); judging_.busy(); advance()) collect();
}

void Trigger::collect() {
  judging_since_.reset();
  for (Stall& stall : judging_.take()) admit(std::move(stall));
}

Nanos Trigger::rested_at(const Stall& stall) const {
  const auto rest = rests_.find(stall.place);
  return rest == rests_.end() ? 0 : rest->second.until;
}

// One that is open outlasts a rest, since it may be a deadlock.
void Trigger::admit(Stall stall) {
  if (saved_until_ && stall.ts < *saved_until_) return;
  const WaitId id{stall.ts, stall.thread.id};
  if (stall.ended && stall.ts + stall.dur < rested_at(stall)) {
    stalls_.erase(id);
    ++passed_over_;
  } else {
    stalls_[id] = std::move(stall);
  }
}

// The stall stays in the middle of the window, however long it takes to get to it.
Nanos Trigger::window_end(const Stall& stall, Nanos now) const {
  return std::min(now, std::max(stall.ts + stall.dur, rested_at(stall)) + window_ / 2);
}

std::optional<Trigger::Firing> Trigger::fire(Nanos now, bool is_last) {
  if (!is_last && now < next_firing_) return std::nullopt;
  const auto due = std::find_if(stalls_.begin(), stalls_.end(),
                                [&](const auto& entry) { return rested_at(entry.second) <= now; });
  if (due == stalls_.end()) return std::nullopt;
  const Firing firing{due->second, window_end(due->second, now)};
  saved_until_ = firing.window_end;
  next_firing_ = now + kLeastInterval;

  // All that the window shows have had their turn.
  for (auto at = stalls_.begin(); at != stalls_.end() && at->second.ts < firing.window_end;) {
    Rest& rest = rests_[at->second.place];
    if (rest.until <= now) {
      rest.length = std::max({std::min(2 * rest.length, kLongestRest), window_, kLeastInterval});
      rest.until = now + rest.length;
    }
    at = stalls_.erase(at);
  }
  return firing;
}

Nanos Trigger::earliest_end(Nanos now) const {
  Nanos end = std::min({now, unjudged_since_.value_or(now), judging_since_.value_or(now)});
  for (const auto& entry : stalls_) end = std::min(end, window_end(entry.second, now));
  return end;
}

}  // namespace dwell::flight
