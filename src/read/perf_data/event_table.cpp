#include "read/perf_data/event_table.h"

#include <linux/perf_event.h>

#include "perf_abi/cursor.h"

namespace dwell::perf {
namespace {

// A big-endian compiler fills each byte of bit fields from its top.
std::uint64_t read_flags(ByteCursor& cursor, bool big_endian) {
  const auto flags = cursor.read<std::uint64_t>();
  if (!big_endian) return flags;
  std::uint64_t mirrored = 0;
  for (unsigned bit = 0; bit < 64; ++bit) mirrored |= (flags >> bit & 1) << (bit ^ 7);
  return mirrored;
}

}  // namespace

void EventTable::add(Bytes attr, Bytes ids) {
  // Past the end of an older version, the cursor gives the zeros that the kernel would assume.
  SwappingCursor cursor(attr, swapped_);
  FileEvent& event = events_.emplace_back();
  event.type = cursor.u32();
  cursor.u32();  // Its size.
  event.config = cursor.u64();
  event.period = cursor.u64();
  event.layout = {.sample_type = cursor.u64(), .read_format = cursor.u64(), .swapped = swapped_};
  event.flags = read_flags(cursor, swapped_);
  event.layout.sample_id_all = event.has(FileEvent::sample_id_all);
  cursor.u32();  // When to wake the reader.
  event.breakpoint_type = cursor.u32();
  event.breakpoint_address = cursor.u64();
  cursor.u64();  // The breakpoint's length.
  event.layout.branch_sample_type = cursor.u64();
  event.layout.user_registers = cursor.u64();
  cursor.take(20);  // The stack's size, the clock, the interrupt's registers and a watermark.
  event.deepest_chain = cursor.read<std::uint16_t>();

  for (SwappingCursor list(ids, swapped_); list.remaining() >= 8;) by_id_[list.u64()] = &event;
}

void EventTable::add_id(std::uint64_t index, std::uint64_t id) {
  if (index < events_.size()) by_id_[id] = &events_[index];
}

FileEvent* EventTable::with_id(std::uint64_t id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

FileEvent* EventTable::of_record(Bytes record, std::uint32_t type) {
  if (events_.empty()) return nullptr;
  FileEvent* first = &events_.front();
  if (events_.size() == 1) return first;
  const std::uint64_t id = event_id_of(record, first->layout);
  if (FileEvent* event = with_id(id)) return event;
  // The records that perf makes up for what was there at the start have the id 0.
  return id == 0 || type != PERF_RECORD_SAMPLE ? first : nullptr;
}

}  // namespace dwell::perf
