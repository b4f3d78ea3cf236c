// The sink of the pipeline: passes each event to its tracker, and gathers rows into chunks.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "ingest/chunk.h"
#include "ingest/locks.h"
#include "ingest/loss_ledger.h"
#include "ingest/pipeline.h"
#include "ingest/processes.h"
#include "ingest/stack_builder.h"
#include "ingest/threads.h"
#include "ingest/trace/tracer.h"
#include "model/sink.h"

namespace dwell {

class Collector final : public Sink {
 public:
  Collector(const PipelineOptions& options, LossLedger& losses);

  void begin(Nanos ts) override;
  void fact(std::string_view key, std::string_view value) override;
  void on(const Mapping& event) override;
  void on(const Fork& event) override { processes_.on(event); }
  void on(const Exec& event) override { processes_.on(event); }
  void on(const ThreadStart& event) override;
  void on(const ThreadName& event) override { threads_.on(event); }
  void on(const ThreadTimes& event) override;
  void on(const Sample& event) override;
  void on(const Wait& event) override;
  void on(const Loss& event) override { losses_.add(event.cause, event.count, event.remedy); }

  trace::Sink& trace() override;

  bool begun() const { return start_.has_value(); }
  PipelineTotals totals() const;

  std::size_t gathered_bytes() const { return chunk_.bytes(); }
  std::size_t gathered_trace_bytes() const { return chunk_.trace.bytes(); }
  // Once this much has gathered, the time of further samples and waits goes under [lost].
  void set_room(std::size_t bytes);
  Chunk take_chunk();

  // Forgets what no later event can need. Call about once a second.
  void forget_the_past();
  void end(Nanos ts);

  // --- For those who keep only some of the chunks.
  const Chunk& gathered() const { return chunk_; }
  const Threads& threads() const { return threads_; }
  Nanos since_start(Nanos ts) const;
  // After take_chunk(): the next chunk will have the locks and arguments that its rows refer to.
  void restate();
  // As on(), for a copy of a thread and another chunk. Locks go into the chunk that is gathered.
  void add(const Sample& event, Thread& thread, Chunk& chunk);
  void add(const Wait& event, Thread& thread, Chunk& chunk);
  // The rows of a trace that are open at `ts`.
  TraceRows preview_trace(Nanos ts);

 private:
  void advance_to(Nanos ts);
  Thread* thread_of(Tid tid);
  const UnwoundStack& stack_of(Thread& thread, const RawStack& raw_stack);
  bool has_room();
  void add_waker(const Waker& waker, Chunk::Wait& wait, Chunk& chunk);
  bool is_join(const Wait& event, Pid pid);
  const std::string& syscall_name(const Syscall& call);

  LossLedger& losses_;
  Chunk chunk_;
  std::unique_ptr<RecordedModules> recorded_;  // Null unless it is an import.
  Processes processes_;
  Threads threads_;
  Locks locks_{processes_};
  StackBuilder stacks_;
  std::optional<Tracer> tracer_;
  std::map<std::pair<SyscallAbi, std::int32_t>, std::string> syscall_names_;

  bool imported_;
  std::size_t room_;
  std::optional<Nanos> start_;
  // These count from the start, and follow the threads' events, which mappings run ahead of.
  Nanos latest_ = 0;
  Nanos latest_when_last_forgetting_ = 0;
  std::uint64_t samples_ = 0;
  std::uint64_t waits_ = 0;
};

}  // namespace dwell
