#include "ingest/locks.h"

#include <algorithm>

namespace dwell {
namespace {

// Variables follow their module's code. Going by that, rather than by the data's own mapping, also
// finds those in .bss, which is anonymous memory.
void find_variable(const AddressSpace& space, Chunk::Lock& lock) {
  const std::vector<Region>& regions = space.regions();
  const auto code = std::find_if(regions.rbegin(), regions.rend(), [&](const Region& region) {
    return region.start <= lock.row.address && region.module && !region.module->is_generated();
  });
  if (code == regions.rend()) return;
  const FileAddress address{raw(lock.row.address) - code->code().bias};
  if (!code->module->has_variable_at(address)) return;
  lock.source = code->module->source();
  lock.row.module_address = address;
}

}  // namespace

LockId Locks::identify(Pid pid, ProcessAddress address, Nanos ts, std::vector<Chunk::Lock>& rows) {
  Program& program = processes_.program_at(pid, ts);
  const Region* region = program.space.find(address, ts);
  const bool shared = region != nullptr && region->shared_locks;
  LockTable& table = shared ? *region->shared_locks : program.private_locks;
  const std::uint64_t key =
      shared ? raw(address) - raw(region->start) + raw(region->offset) : raw(address);
  const auto [entry, is_new] = table.try_emplace(key, LockId{count_ + 1});
  if (is_new) ++count_;
  if (stated_ ? stated_->insert(entry->second).second : is_new) {
    rows.push_back(
        {.row = {.id = entry->second, .pid = pid, .address = address, .shared = shared}});
    if (!shared) find_variable(program.space, rows.back());
  }
  return entry->second;
}

}  // namespace dwell
