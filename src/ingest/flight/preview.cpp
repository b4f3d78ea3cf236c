#include "ingest/flight/preview.h"

#include <algorithm>
#include <utility>

namespace dwell::flight {

Thread* Preview::copy_of(Tid tid) {
  const auto& known = collector_.threads().all();
  const auto found = known.find(tid);
  if (found == known.end()) return nullptr;
  return &threads_.try_emplace(found->second.row.id, found->second).first->second;
}

void Preview::on(const Sample& event) {
  if (Thread* thread = copy_of(event.tid)) collector_.add(event, *thread, chunk_);
}

void Preview::on(const Wait& event) {
  if (Thread* thread = copy_of(event.tid)) collector_.add(event, *thread, chunk_);
}

void Preview::on(const ThreadTimes& event) {
  Thread* thread = copy_of(event.tid);
  if (thread != nullptr) thread->set_totals(event.totals, collector_.since_start(event.ts));
}

Chunk Preview::finish(Nanos ts) {
  for (const auto& [tid, thread] : collector_.threads().all()) {
    if (thread.ended) continue;
    Thread& copy = *copy_of(tid);
    if (thread.end_ts() > copy.end_ts()) copy.row = thread.row;
    copy.set_totals(copy.row.times, collector_.since_start(ts));
    copy.row.name = thread.row.name;
    chunk_.threads.push_back(copy.row);
  }
  drop_waits_that_ended();
  chunk_.trace = collector_.preview_trace(ts);
  // What the open rows refer to has been restated since the last chunk was taken.
  chunk_.trace.arguments = collector_.gathered().trace.arguments;
  add_open_calls();
  return std::move(chunk_);
}

// The target runs on while it is previewed.
void Preview::drop_waits_that_ended() {
  std::unordered_map<ThreadId, Nanos> last_begun;
  for (const Chunk::Wait& wait : collector_.gathered().waits) {
    Nanos& ts = last_begun[wait.row.thread];
    ts = std::max(ts, wait.row.ts);
  }
  std::erase_if(chunk_.waits, [&](const Chunk::Wait& wait) {
    const auto last = last_begun.find(wait.row.thread);
    return !wait.row.ended && last != last_begun.end() && last->second >= wait.row.ts;
  });
}

// A call that is open has the stack of the wait in it.
void Preview::add_open_calls() {
  std::unordered_map<ThreadId, const Chunk::Wait*> waits;
  for (const Chunk::Wait& wait : chunk_.waits) waits[wait.row.thread] = &wait;
  for (const CallRow& call : chunk_.trace.calls) {
    const auto wait = waits.find(call.thread);
    if (wait == waits.end() || wait->second->row.ts < call.ts) continue;
    UnwoundStack stack = chunk_.stacks[raw(wait->second->stack)];
    stack.kernel.clear();
    chunk_.trace.call_stacks.push_back({call.ts, call.dur, call.dur, call.thread, call.name});
    chunk_.call_stacks.push_back(chunk_.add(stack));
  }
}

}  // namespace dwell::flight
