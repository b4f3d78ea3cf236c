#include "perf_abi/records.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <bit>

#include "perf_abi/cursor.h"

namespace dwell::perf {
namespace {

using std::uint32_t;
using std::uint64_t;

// By their bit in sample_regs_user (asm/perf_regs.h). The gap is flags and segment registers.
constexpr std::array<std::optional<Reg>, 24> kRegisterAtBit{
    Reg::ax, Reg::bx, Reg::cx,  Reg::dx,  Reg::si,  Reg::di,  Reg::bp,  Reg::sp,
    Reg::ip, {},      {},       {},       {},       {},       {},       {},
    Reg::r8, Reg::r9, Reg::r10, Reg::r11, Reg::r12, Reg::r13, Reg::r14, Reg::r15};

constexpr uint64_t kTrailerFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                    PERF_SAMPLE_IDENTIFIER;

// These are newer than Debian 12's headers.
constexpr uint64_t kBranchCounters = 1U << 19;  // In branch_sample_type.
constexpr uint64_t kVectorRegisters = 1U << 2;  // In a register dump's ABI.

constexpr uint64_t kReadTimes = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
constexpr uint64_t kReadExtras = PERF_FORMAT_ID | PERF_FORMAT_LOST;

uint64_t bytes_of_words(uint64_t fields) {
  return 8 * static_cast<uint64_t>(std::popcount(fields));
}

void skip_words(ByteCursor& cursor, uint64_t fields) { cursor.take(bytes_of_words(fields)); }

// The fields that samples and the trailers of other records share, in the same order.
void read_origin(SwappingCursor& cursor, uint64_t fields, Record& record) {
  if ((fields & PERF_SAMPLE_TID) != 0) {
    record.pid = cursor.read<Pid>();
    record.tid = cursor.read<Tid>();
  }
  if ((fields & PERF_SAMPLE_TIME) != 0) record.ts = cursor.read<Nanos>();
  skip_words(cursor, fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
  if ((fields & PERF_SAMPLE_CPU) != 0) {
    record.cpu = cursor.u32();
    cursor.u32();
  }
}

void read_registers(SwappingCursor& cursor, const Layout& layout, CpuSample& sample) {
  const uint64_t abi = cursor.u64();
  if (abi == PERF_SAMPLE_REGS_ABI_NONE) return;
  const bool x86_64 = layout.x86 && (abi & PERF_SAMPLE_REGS_ABI_64) != 0;
  for (uint64_t mask = layout.user_registers; mask != 0; mask &= mask - 1) {
    const uint64_t value = cursor.u64();
    const std::size_t bit = std::countr_zero(mask);
    if (bit == layout.ip_bit) sample.user_ip = value;
    if (!x86_64 || bit >= kRegisterAtBit.size()) continue;
    if (const std::optional<Reg> reg = kRegisterAtBit[bit]) sample.registers.set(*reg, value);
  }
  if ((abi & kVectorRegisters) == 0) return;
  // The number and the width of the vector registers, then those of the predicates.
  const std::array<uint64_t, 4> sizes{cursor.u64(), cursor.u64(), cursor.u64(), cursor.u64()};
  cursor.take_array(sizes[0] * sizes[1] + sizes[2] * sizes[3], 8);
}

Bytes read_counters(SwappingCursor& cursor, uint64_t format) {
  const uint64_t each = 8 + bytes_of_words(format & kReadExtras);
  if ((format & PERF_FORMAT_GROUP) == 0) {
    return cursor.take(each + bytes_of_words(format & kReadTimes));
  }
  const uint64_t count = cursor.u64();
  skip_words(cursor, format & kReadTimes);
  return cursor.take_array(count, each);
}

Bytes read_branches(SwappingCursor& cursor, uint64_t type) {
  const uint64_t count = cursor.u64();
  skip_words(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
  const Bytes branches = cursor.take_array(count, 24);
  if ((type & kBranchCounters) != 0) cursor.take_array(count, 8);
  return branches;
}

// The fields after the stack, from weights to page sizes, are of no use here and need no reading.
void read_sample(SwappingCursor& cursor, const Layout& layout, Record& record) {
  const auto has = [&](uint64_t field) { return (layout.sample_type & field) != 0; };
  CpuSample& sample = record.body.emplace<CpuSample>();
  skip_words(cursor, layout.sample_type & PERF_SAMPLE_IDENTIFIER);
  if (has(PERF_SAMPLE_IP)) sample.ip = cursor.u64();
  read_origin(cursor, layout.sample_type, record);
  if (has(PERF_SAMPLE_PERIOD)) sample.period = cursor.u64();
  if (has(PERF_SAMPLE_READ)) sample.counters = read_counters(cursor, layout.read_format);
  if (has(PERF_SAMPLE_CALLCHAIN)) sample.callchain = cursor.take_array(cursor.u64(), 8);
  if (has(PERF_SAMPLE_RAW)) sample.raw = cursor.take(cursor.u32());
  if (has(PERF_SAMPLE_BRANCH_STACK)) {
    sample.branches = read_branches(cursor, layout.branch_sample_type);
  }
  if (has(PERF_SAMPLE_REGS_USER)) read_registers(cursor, layout, sample);
  if (has(PERF_SAMPLE_STACK_USER)) {
    const Bytes reserved = cursor.take(cursor.u64());
    const uint64_t filled = reserved.empty() ? 0 : cursor.u64();
    sample.stack = reserved.first(std::min<uint64_t>(filled, reserved.size()));
  }
}

void read_file_identity(SwappingCursor& cursor, Record& record, Mapping& mapping) {
  if ((record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
    const std::size_t size = cursor.read<std::uint8_t>();
    cursor.take(3);
    const Bytes room = cursor.take(20);
    record.build_id = room.first(std::min(size, room.size()));
    return;
  }
  const uint32_t major_number = cursor.u32();
  const uint32_t minor_number = cursor.u32();
  mapping.device = makedev(major_number, minor_number);
  mapping.inode = cursor.u64();
  cursor.u64();  // The inode's generation.
}

Mapping read_mapping(SwappingCursor& cursor, uint32_t type, Record& record) {
  Mapping mapping{.ts = record.ts, .pid = cursor.read<Pid>()};
  cursor.read<Tid>();
  mapping.start = cursor.read<ProcessAddress>();
  mapping.size = cursor.u64();
  mapping.offset = cursor.read<FileOffset>();
  // The first kind of record has no rights, and perf before 3.16 left them out of the second.
  mapping.executable = (record.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
  if (type == PERF_RECORD_MMAP2) {
    read_file_identity(cursor, record, mapping);
    const uint32_t rights = cursor.u32();
    const uint32_t flags = cursor.u32();
    if (rights != 0 || flags != 0) mapping.executable = (rights & PROT_EXEC) != 0;
    mapping.shared = (flags & MAP_SHARED) != 0;
  }
  mapping.path = cursor.c_string();
  if (mapping.path == "//anon") mapping.path = {};
  if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
    mapping.pid = kKernelPid;
  } else if (mapping.inode == 0 && (mapping.path.empty() || mapping.path.starts_with('['))) {
    mapping.offset = {};  // The kernel puts the address there.
  }
  return mapping;
}

TaskChange read_task_change(SwappingCursor& cursor) {
  return {cursor.read<Pid>(), cursor.read<Pid>(), cursor.read<Tid>(), cursor.read<Tid>()};
}

Switch read_switch(SwappingCursor& cursor, const RecordHeader& header) {
  Switch change{(header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0,
                (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0};
  if (header.type == PERF_RECORD_SWITCH_CPU_WIDE) {
    cursor.read<Pid>();
    change.other = cursor.read<Tid>();
  }
  return change;
}

void read_kernel_code(SwappingCursor& cursor, Record& record) {
  KernelCode code{cursor.read<ProcessAddress>(), cursor.u32()};
  cursor.read<std::uint16_t>();  // Its kind.
  const bool gone = (cursor.read<std::uint16_t>() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
  code.name = cursor.c_string();
  if (!gone) record.body = code;
}

void read_side_band(const RecordHeader& header, SwappingCursor& cursor, Record& record) {
  switch (header.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: record.body = read_mapping(cursor, header.type, record); break;
    case PERF_RECORD_COMM:
      record.body = Comm{cursor.read<Pid>(), cursor.read<Tid>(), cursor.c_string(),
                         (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
      break;
    case PERF_RECORD_FORK: record.body = TaskFork{read_task_change(cursor)}; break;
    case PERF_RECORD_EXIT: record.body = TaskExit{read_task_change(cursor)}; break;
    case PERF_RECORD_LOST:
      cursor.u64();  // The event's id.
      record.body = Lost{cursor.u64()};
      break;
    case PERF_RECORD_LOST_SAMPLES: record.body = LostSamples{cursor.u64()}; break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE: record.body = read_switch(cursor, header); break;
    case PERF_RECORD_THROTTLE: record.body = Throttle{}; break;
    case PERF_RECORD_KSYMBOL: read_kernel_code(cursor, record); break;
    case kDeferredChainRecord:
      record.body = DeferredChain{cursor.u64(), cursor.take_array(cursor.u64(), 8)};
      break;
    default: break;
  }
}

uint64_t trailer_fields(const Layout& layout) {
  return layout.sample_id_all ? layout.sample_type & kTrailerFields : 0;
}

// One of the fields that samples and trailers share. `in_sample` are the ones that come before it
// in a sample, and `in_trailer` those that come after it in a trailer.
uint64_t word_of(Bytes bytes, const Layout& layout, uint64_t in_sample, uint64_t in_trailer) {
  SwappingCursor cursor(bytes, layout.swapped);
  if (RecordHeader::read(cursor).type == PERF_RECORD_SAMPLE) {
    skip_words(cursor, layout.sample_type & in_sample);
  } else if (layout.sample_id_all) {
    cursor.take(cursor.remaining() - 8 - bytes_of_words(layout.sample_type & in_trailer));
  } else {
    return 0;
  }
  return cursor.u64();
}

}  // namespace

std::optional<Record> decode(Bytes bytes, const Layout& layout) {
  SwappingCursor cursor(bytes, layout.swapped);
  const RecordHeader header = RecordHeader::read(cursor);
  std::optional<Record> result(std::in_place);
  Record& record = *result;
  record.misc = header.misc;
  if (header.type == PERF_RECORD_SAMPLE) {
    read_sample(cursor, layout, record);
  } else if (const uint64_t size = bytes_of_words(trailer_fields(layout));
             size <= cursor.remaining()) {
    SwappingCursor trailer(bytes.last(size), layout.swapped);
    read_origin(trailer, trailer_fields(layout), record);
    read_side_band(header, cursor, record);
  } else {
    cursor.fail();
  }
  if (!cursor.ok()) result.reset();
  return result;
}

std::uint64_t event_id_of(Bytes bytes, const Layout& layout) {
  if ((layout.sample_type & PERF_SAMPLE_IDENTIFIER) != 0) return word_of(bytes, layout, 0, 0);
  if ((layout.sample_type & PERF_SAMPLE_ID) == 0) return 0;
  return word_of(bytes, layout,
                 PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
                 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

Nanos time_of(Bytes bytes, const Layout& layout) {
  if ((layout.sample_type & PERF_SAMPLE_TIME) == 0) return 0;
  return static_cast<Nanos>(
      word_of(bytes, layout, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
              kTrailerFields & ~uint64_t{PERF_SAMPLE_TID | PERF_SAMPLE_TIME}));
}

void counter_values(const CpuSample& sample, const Layout& layout, std::vector<CounterValue>& out) {
  out.clear();
  const uint64_t format = layout.read_format;
  for (SwappingCursor cursor(sample.counters, layout.swapped); cursor.remaining() > 0;) {
    CounterValue& counter = out.emplace_back(CounterValue{.value = cursor.u64()});
    if ((format & PERF_FORMAT_GROUP) == 0) skip_words(cursor, format & kReadTimes);
    if ((format & PERF_FORMAT_ID) != 0) counter.id = cursor.u64();
    skip_words(cursor, format & PERF_FORMAT_LOST);
  }
}

std::uint64_t general_registers() {
  uint64_t mask = 0;
  for (std::size_t bit = 0; bit < kRegisterAtBit.size(); ++bit) {
    if (kRegisterAtBit[bit]) mask |= uint64_t{1} << bit;
  }
  return mask;
}

}  // namespace dwell::perf
