#include "perf_abi/records.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <bit>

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

void skip_words(ByteCursor& cursor, uint64_t fields) { cursor.take(8 * std::popcount(fields)); }

// The fields that samples and the trailers of other records share, in the same order.
void read_origin(ByteCursor& cursor, uint64_t fields, Record& record) {
  if ((fields & PERF_SAMPLE_TID) != 0) {
    record.pid = cursor.read<Pid>();
    record.tid = cursor.read<Tid>();
  }
  if ((fields & PERF_SAMPLE_TIME) != 0) record.ts = cursor.read<Nanos>();
  skip_words(cursor, fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
  if ((fields & PERF_SAMPLE_CPU) != 0) record.cpu = static_cast<uint32_t>(cursor.read<uint64_t>());
}

Registers read_registers(ByteCursor& cursor, uint64_t mask) {
  Registers registers;
  const auto abi = cursor.read<uint64_t>();
  if (abi == PERF_SAMPLE_REGS_ABI_NONE) return registers;
  for (; mask != 0; mask &= mask - 1) {
    const auto value = cursor.read<uint64_t>();
    const std::size_t bit = std::countr_zero(mask);
    if (abi != PERF_SAMPLE_REGS_ABI_64 || bit >= kRegisterAtBit.size()) continue;
    if (const std::optional<Reg> reg = kRegisterAtBit[bit]) registers.set(*reg, value);
  }
  return registers;
}

CpuSample read_sample(ByteCursor& cursor, const Layout& layout, Record& record) {
  const auto has = [&](uint64_t field) { return (layout.sample_type & field) != 0; };
  CpuSample sample;
  if (has(PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK)) cursor.fail();
  skip_words(cursor, layout.sample_type & PERF_SAMPLE_IDENTIFIER);
  if (has(PERF_SAMPLE_IP)) sample.ip = cursor.read<uint64_t>();
  read_origin(cursor, layout.sample_type, record);
  if (has(PERF_SAMPLE_PERIOD)) sample.period = cursor.read<uint64_t>();
  if (has(PERF_SAMPLE_CALLCHAIN)) {
    sample.callchain = cursor.take(8 * std::min<uint64_t>(cursor.read<uint64_t>(), UINT32_MAX));
  }
  if (has(PERF_SAMPLE_RAW)) sample.raw = cursor.take(cursor.read<uint32_t>());
  if (has(PERF_SAMPLE_REGS_USER)) sample.registers = read_registers(cursor, layout.user_registers);
  if (has(PERF_SAMPLE_STACK_USER)) {
    const Bytes reserved = cursor.take(cursor.read<uint64_t>());
    const uint64_t filled = reserved.empty() ? 0 : cursor.read<uint64_t>();
    sample.stack = reserved.first(std::min<uint64_t>(filled, reserved.size()));
  }
  return sample;
}

Mapping read_mapping(ByteCursor& cursor, Nanos ts) {
  Mapping mapping{.ts = ts, .pid = cursor.read<Pid>()};
  cursor.read<Tid>();
  mapping.start = cursor.read<ProcessAddress>();
  mapping.size = cursor.read<uint64_t>();
  mapping.offset = cursor.read<FileOffset>();
  const auto major_number = cursor.read<uint32_t>();
  const auto minor_number = cursor.read<uint32_t>();
  mapping.device = makedev(major_number, minor_number);
  mapping.inode = cursor.read<uint64_t>();
  cursor.read<uint64_t>();  // The inode's generation.
  mapping.executable = (cursor.read<uint32_t>() & PROT_EXEC) != 0;
  mapping.shared = (cursor.read<uint32_t>() & MAP_SHARED) != 0;
  mapping.path = cursor.c_string();
  if (mapping.path == "//anon") mapping.path = {};
  if (mapping.inode == 0) mapping.offset = {};  // The kernel puts the address there.
  return mapping;
}

TaskChange read_task_change(ByteCursor& cursor) {
  return {cursor.read<Pid>(), cursor.read<Pid>(), cursor.read<Tid>(), cursor.read<Tid>()};
}

void read_side_band(const perf_event_header& header, ByteCursor& cursor, Record& record) {
  const auto flagged = [&](unsigned flag) { return (header.misc & flag) != 0; };
  switch (header.type) {
    case PERF_RECORD_MMAP2: record.body = read_mapping(cursor, record.ts); break;
    case PERF_RECORD_COMM:
      record.body = Comm{cursor.read<Pid>(), cursor.read<Tid>(), cursor.c_string(),
                         flagged(PERF_RECORD_MISC_COMM_EXEC)};
      break;
    case PERF_RECORD_FORK: record.body = TaskFork{read_task_change(cursor)}; break;
    case PERF_RECORD_EXIT: record.body = TaskExit{read_task_change(cursor)}; break;
    case PERF_RECORD_LOST:
      cursor.read<uint64_t>();  // The event's id.
      record.body = Lost{cursor.read<uint64_t>()};
      break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
      record.body = Switch{flagged(PERF_RECORD_MISC_SWITCH_OUT),
                           flagged(PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)};
      break;
    case PERF_RECORD_THROTTLE: record.body = Throttle{}; break;
    default: break;
  }
}

}  // namespace

std::optional<Record> decode(Bytes bytes, const Layout& layout) {
  ByteCursor cursor(bytes);
  const auto header = cursor.read<perf_event_header>();
  Record record;
  if (header.type == PERF_RECORD_SAMPLE) {
    record.body = read_sample(cursor, layout, record);
  } else {
    const uint64_t fields = layout.sample_id_all ? layout.sample_type & kTrailerFields : 0;
    const std::size_t trailer_size = 8 * std::popcount(fields);
    if (trailer_size > cursor.remaining()) return std::nullopt;
    ByteCursor trailer(bytes.last(trailer_size));
    read_origin(trailer, fields, record);
    read_side_band(header, cursor, record);
  }
  return cursor.ok() ? std::optional(record) : std::nullopt;
}

std::uint64_t general_registers() {
  uint64_t mask = 0;
  for (std::size_t bit = 0; bit < kRegisterAtBit.size(); ++bit) {
    if (kRegisterAtBit[bit]) mask |= uint64_t{1} << bit;
  }
  return mask;
}

}  // namespace dwell::perf
