// Tells futexes apart: a private one by its program and address, a shared one by file and offset.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

#include "ingest/chunk.h"
#include "ingest/processes.h"

namespace dwell {

class Locks {
 public:
  explicit Locks(Processes& processes) : processes_(processes) {}

  // Appends to `rows` if the lock is new.
  LockId identify(Pid pid, ProcessAddress address, Nanos ts, std::vector<Chunk::Lock>& rows);
  // From now on each lock is appended once more, so that earlier rows can be thrown away.
  void restate() { stated_.emplace(); }

 private:
  Processes& processes_;
  std::uint32_t count_ = 0;
  std::optional<std::unordered_set<LockId>> stated_;
};

}  // namespace dwell
