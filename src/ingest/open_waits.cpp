#include "ingest/open_waits.h"

#include <algorithm>

#include "ingest/flight/preview.h"

namespace dwell {
namespace {

// With a commit each second, a wait is in the file at most a second and a half after it began.
constexpr Nanos kLongWait = kSecond / 2;

}  // namespace

const Thread* OpenWaits::thread_still_in(const Seen& wait) const {
  const auto& threads = collector_.threads().all();
  const auto found = threads.find(wait.tid);
  if (found == threads.end()) return nullptr;
  const Thread& thread = found->second;
  const bool waits = thread.row.id == wait.row.thread && thread.last_seen <= wait.row.ts;
  return waits && !thread.ended ? &thread : nullptr;
}

bool OpenWaits::has_unexplained_silence(Nanos since) const {
  return std::ranges::any_of(collector_.threads().all(), [&](const auto& entry) {
    const Thread& thread = entry.second;
    if (thread.ended || thread.last_seen > since) return false;
    const auto known = waits_.find(thread.row.id);
    return known == waits_.end() || thread.last_seen > known->second.row.ts;
  });
}

void OpenWaits::look(Nanos now, Previewer& previewer) {
  // Asking takes a pass over all the machine's threads. Busy ones and idle ones need none.
  if (!has_unexplained_silence(collector_.since_start(now) - kLongWait)) return;
  flight::Preview preview(collector_);
  previewer.preview_overdue(kLongWait, preview);
  for (const Chunk::Wait& wait : preview.chunk().waits) {
    // Rows that a backend holds back come along, and will come again by themselves.
    if (wait.row.ended || wait.row.dur < kLongWait) continue;
    Thread thread = preview.thread(wait.row.thread);
    thread.set_totals(thread.row.times, wait.row.ts + wait.row.dur);
    waits_[thread.row.id] = {thread.row.tid, wait.row, thread.row.times,
                             preview.chunk().stacks[raw(wait.stack)]};
  }
}

void OpenWaits::add_changes(Nanos now, Chunk& chunk) {
  for (auto at = waits_.begin(); at != waits_.end();) {
    Seen& wait = at->second;
    const Thread* thread = thread_still_in(wait);
    if (thread == nullptr) {
      if (written_) chunk.open_waits.ended.push_back(at->first);
      at = waits_.erase(at);
      continue;
    }
    if (wait.stack) {
      chunk.open_waits.begun.push_back(wait.row);
      chunk.open_wait_stacks.push_back(chunk.add(*wait.stack));
      chunk.threads.push_back(thread->row);
      wait.stack.reset();
    }
    ++at;
  }
  if (waits_.empty()) return;
  written_ = true;
  // The source's own totals stop short of the wait.
  for (ThreadRow& row : chunk.threads) {
    if (const auto wait = waits_.find(row.id); wait != waits_.end())
      row.times = wait->second.totals;
  }
  // The recording of a hung program has no events that would lengthen it.
  chunk.meta.push_back({"duration_ns", std::to_string(collector_.since_start(now))});
}

}  // namespace dwell
