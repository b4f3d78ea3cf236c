// The sink for a trace's events: finds their threads and passes them to the trackers.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

#include "ingest/chunk.h"
#include "ingest/locks.h"
#include "ingest/loss_ledger.h"
#include "ingest/stack_builder.h"
#include "ingest/threads.h"
#include "ingest/trace/calls.h"
#include "ingest/trace/cpus.h"
#include "ingest/trace/futexes.h"
#include "ingest/trace/spans.h"
#include "model/trace_events.h"

namespace dwell {

class Tracer final : public trace::Sink {
 public:
  Tracer(Threads& threads, Locks& locks, StackBuilder& stacks, Chunk& chunk, LossLedger& losses);

  void begin(Nanos ts) { start_ = ts; }
  void on(const trace::Event& event) override;
  void on(const trace::CallStack& event) override;
  void on(const trace::Hit& event) override;
  void on(const trace::Device& event) override;
  void end(Nanos ts);
  // Writes the rows that end() would, and leaves them open.
  void preview(Nanos ts);
  // After a chunk was taken: makes the next one independent of it, but for the names of calls.
  void restate();

  // Without room, events are dropped, and leave a gap.
  void set_full(bool full) { full_ = full; }
  // Adds its facts and losses to the chunk that is about to be taken.
  void sum_up();
  std::uint64_t events() const { return events_; }
  std::uint64_t hits() const { return hits_; }

 private:
  // Where an event happened.
  struct Place {
    Cpu number = 0;
    Nanos now = 0;
    Nanos previous = 0;  // The time of the event before.
    bool dropped = false;
    TracedThread* running = nullptr;
    Tid last_woken{};  // By the event before.
  };

  TracedThread* find(Tid tid, const Place& place);
  ThreadId id_of(Tid tid, Nanos ts);
  Nanos end_of(const TracedThread& thread, Nanos now);
  void forget(TracedThread& thread, Nanos ts, bool clipped);
  void vacate(Place& place, Nanos ts);

  void handle(const trace::Switch& event, Place& place);
  void handle(const trace::Found& event, Place& place);
  void handle(const trace::Wakeup& event, Place& place);
  void handle(const trace::Migration& event, Place& place);
  void handle(const trace::Affinity& event, Place& place);
  void handle(const trace::SyscallEnter& event, Place& place);
  void handle(const trace::SyscallExit& event, Place& place);
  void handle(const trace::Interrupt& event, Place& place);
  void handle(const trace::BlockRequest& event, Place& place);
  void handle(const trace::Gap& event, Place& place);
  void handle(const trace::StateChange& event, Place& place);
  void handle(const trace::Handover& event, Place& place);
  void handle(const trace::Outage& event, Place& place);
  void handle(const trace::Identity& event, Place& place);
  Place& place_of(std::uint32_t cpu);

  Threads& threads_;
  StackBuilder& stacks_;
  Chunk& chunk_;
  LossLedger& losses_;
  FutexMatcher futexes_;
  CallTracker calls_;
  SpanTracker spans_;
  CpuTracker cpus_;

  Nanos start_ = 0;
  std::unordered_map<Tid, TracedThread> traced_;
  std::deque<Place> places_;  // Growing it moves none.
  Place nowhere_{trace::kNoCpu};
  std::unordered_map<std::uint64_t, std::string> device_names_;
  std::unordered_map<std::string, EventNameId> event_names_;
  std::string event_key_;
  bool full_ = false;
  std::uint64_t events_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace dwell
