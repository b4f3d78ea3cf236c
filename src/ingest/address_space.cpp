#include "ingest/address_space.h"

#include <algorithm>

namespace dwell {
namespace {

Region part_of(Region region, std::uint64_t start, std::uint64_t end) {
  region.offset = FileOffset{raw(region.offset) + (start - raw(region.start))};
  region.start = ProcessAddress{start};
  region.size = end - start;
  return region;
}

bool is_generated(const Region& region) { return region.module && region.module->is_generated(); }

// The kernel reports a mapping again when its rights change or a neighbour merges with it.
bool repeats(const Region& known, const Region& region) {
  if (known.module != region.module || known.shared_locks != region.shared_locks) return false;
  if (raw(known.start) > raw(region.start) || known.end() < region.end()) return false;
  return is_generated(known) ||
         raw(known.start) - raw(known.offset) == raw(region.start) - raw(region.offset);
}

}  // namespace

void AddressSpace::map(Region region) {
  const auto first = std::partition_point(present_.begin(), present_.end(), [&](const Region& old) {
    return old.end() <= raw(region.start);
  });
  const auto last = std::partition_point(
      first, present_.end(), [&](const Region& old) { return raw(old.start) < region.end(); });
  const bool kept = region.module || region.shared_locks;
  if (first == last ? !kept : repeats(*first, region)) return;
  // A JIT makes its code writable for a moment, while calls from that code are on the stack.
  if (!kept && std::all_of(first, last, is_generated)) return;

  std::vector<Region> replacement;
  if (first != last && raw(first->start) < raw(region.start)) {
    replacement.push_back(part_of(*first, raw(first->start), raw(region.start)));
  }
  if (kept) replacement.push_back(region);
  for (auto old = first; old != last; ++old) {
    if (old->end() > region.end()) replacement.push_back(part_of(*old, region.end(), old->end()));
    if (old->since >= region.since) continue;
    past_.push_back(part_of(*old, std::max(raw(old->start), raw(region.start)),
                            std::min(old->end(), region.end())));
    past_.back().until = region.since;
  }
  present_.insert(present_.erase(first, last), replacement.begin(), replacement.end());
}

const Region* AddressSpace::find_present(ProcessAddress address) const {
  const auto found = std::partition_point(present_.begin(), present_.end(),
                                          [&](const Region& r) { return r.end() <= raw(address); });
  return found != present_.end() && found->holds(address) ? &*found : nullptr;
}

const Region* AddressSpace::find_exactly(ProcessAddress address, Nanos ts) const {
  const Region* present = find_present(address);
  if (present != nullptr && present->since <= ts) return present;
  for (auto old = past_.rbegin(); old != past_.rend() && old->until > ts; ++old) {
    if (old->since <= ts && old->holds(address)) return &*old;
  }
  return nullptr;
}

const Region* AddressSpace::find(ProcessAddress address, Nanos ts) const {
  if (const Region* region = find_exactly(address, ts)) return region;
  const Region* next = find_present(address);
  for (auto old = past_.rbegin(); old != past_.rend() && old->until > ts; ++old) {
    if (old->holds(address)) next = &*old;
  }
  return next;
}

void AddressSpace::forget_before(Nanos ts) {
  std::erase_if(past_, [&](const Region& region) { return region.until < ts; });
}

}  // namespace dwell
