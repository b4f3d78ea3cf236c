// Unwinds a raw stack against the mappings of its time.
#pragma once

#include <vector>

#include "ingest/chunk.h"
#include "ingest/processes.h"
#include "model/events.h"
#include "unwind/unwind.h"

namespace dwell {

class StackBuilder {
 public:
  StackBuilder(Processes& processes, UnwindMode mode);

  // Valid until the next call. Without a pid, the user part is left out.
  const UnwoundStack& build(std::optional<Pid> pid, const RawStack& raw_stack);

 private:
  void add_user_part(Pid pid, const RawStack& raw_stack);
  void walk(const AddressSpace& space, const RawStack& raw_stack);
  void add_frame(const Region* region, ProcessAddress address);

  Processes& processes_;
  UnwindMode mode_;
  // Both are reused, so that a stack that was seen before allocates nothing.
  std::vector<ProcessAddress> addresses_;
  UnwoundStack stack_;
};

}  // namespace dwell
