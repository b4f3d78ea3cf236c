// Tells futexes apart: a private one by its program and address, a shared one by file and offset.
#pragma once

#include <cstdint>
#include <vector>

#include "ingest/chunk.h"
#include "ingest/processes.h"

namespace dwell {

class Locks {
 public:
  explicit Locks(Processes& processes) : processes_(processes) {}

  // Appends to `rows` if the lock is new.
  LockId identify(Pid pid, ProcessAddress address, Nanos ts, std::vector<Chunk::Lock>& rows);

 private:
  Processes& processes_;
  std::uint32_t count_ = 0;
};

}  // namespace dwell
