// What one program had mapped, at any recent time.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "ingest/modules.h"

namespace dwell {

// The futexes in one piece of memory, by address or by file offset.
using LockTable = std::unordered_map<std::uint64_t, LockId>;

// A mapping of code, or of memory that other processes may share. No other kind is kept.
struct Region {
  ProcessAddress start{};
  std::uint64_t size = 0;
  FileOffset offset{};
  std::shared_ptr<Module> module;
  std::shared_ptr<LockTable> shared_locks;
  Nanos since = 0;
  Nanos until = std::numeric_limits<Nanos>::max();

  std::uint64_t end() const { return raw(start) + size; }
  bool holds(ProcessAddress address) const { return raw(address) - raw(start) < size; }
  Code code() const { return module->code(start, size, offset); }
};

class AddressSpace {
 public:
  // Replaces, from `region.since` on, whatever it overlaps. One that holds neither code nor locks
  // only does that.
  void map(Region region);

  // What was there at that time. Valid until the space is changed.
  const Region* find_exactly(ProcessAddress address, Nanos ts) const;
  // Or else what came there next: a source that polls learns of a mapping some time after it.
  const Region* find(ProcessAddress address, Nanos ts) const;

  // The present regions, by address.
  const std::vector<Region>& regions() const { return present_; }

  void forget_before(Nanos ts);

 private:
  const Region* find_present(ProcessAddress address) const;

  std::vector<Region> present_;
  std::vector<Region> past_;  // By `until`.
};

}  // namespace dwell
