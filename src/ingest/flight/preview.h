// The sink for what a recorder reports of things under way. Their rows go into a chunk of their
// own, and the collector's threads stay as they are.
#pragma once

#include <unordered_map>

#include "ingest/collector.h"

namespace dwell::flight {

class Preview final : public Sink {
 public:
  explicit Preview(Collector& collector) : collector_(collector) {}

  void on(const Sample& event) override;
  void on(const Wait& event) override;
  void on(const ThreadTimes& event) override;

  // The others are not provisional.
  void begin(Nanos ts) override { collector_.begin(ts); }
  void fact(std::string_view key, std::string_view value) override { collector_.fact(key, value); }
  void on(const Mapping& event) override { collector_.on(event); }
  void on(const Fork& event) override { collector_.on(event); }
  void on(const Exec& event) override { collector_.on(event); }
  void on(const ThreadStart& event) override { collector_.on(event); }
  void on(const ThreadName& event) override { collector_.on(event); }
  void on(const Loss& event) override { collector_.on(event); }
  trace::Sink& trace() override { return collector_.trace(); }

  const Chunk& chunk() const { return chunk_; }
  // One that has a row in the chunk, with the totals that came.
  const Thread& thread(ThreadId id) const { return threads_.at(id); }
  // The rows that complete the collector's up to `ts`. Call it before the collector's are taken.
  Chunk finish(Nanos ts);

 private:
  Thread* copy_of(Tid tid);
  void drop_waits_that_ended();
  void add_open_calls();

  Collector& collector_;
  std::unordered_map<ThreadId, Thread> threads_;
  Chunk chunk_;
};

}  // namespace dwell::flight
