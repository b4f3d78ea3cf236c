// Tells stalls from waits for work. It names the waits' stacks and puts them into a database in
// memory, where the view `wait_kinds` decides, as it does for `report`.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/chunk.h"
#include "ingest/pipeline.h"

namespace dwell::flight {

// A long wait that is no wait for work. Times count from the recording's start.
struct Stall {
  ThreadRow thread;
  Nanos ts = 0;
  Nanos dur = 0;  // So far, unless it has ended.
  bool ended = false;
  std::int64_t place = 0;  // The same for stacks with the same names.
  std::string what;        // "sleeping in futex under take_order"
};

// Each object serves one thread at a time.
class Judge {
 public:
  explicit Judge(PipelineOptions options);
  ~Judge();

  // The chunk has only waits, and for each of them its thread, in the same order.
  std::vector<Stall> stalls_among(Chunk chunk);

 private:
  struct Impl;
  PipelineOptions options_;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell::flight
