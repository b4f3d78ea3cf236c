#include "perf_abi/records.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

#include "base/error.h"
#include "record/perf_rings.h"

namespace dwell::perf {
namespace {

using Words = std::vector<std::uint64_t>;

std::uint64_t pair_of(std::uint64_t low, std::uint64_t high) { return low | (high << 32); }
Bytes bytes_of(const Words& words) { return std::as_bytes(std::span(words)); }

const Layout kWithStack{
    PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    (1U << 7) | (1U << 8)};
// Header, ids, time; the ABI, sp and ip; 16 bytes of stack, of which 8 are filled.
const Words kSample{PERF_RECORD_SAMPLE,
                    pair_of(7, 9),
                    1234,
                    PERF_SAMPLE_REGS_ABI_64,
                    0x7000,
                    0x4010,
                    16,
                    0xaa,
                    0xbb,
                    8};

TEST(PerfRecords, ASampleHasItsRegistersAndTheFilledPartOfItsStack) {
  const Record record = decode(bytes_of(kSample), kWithStack).value_or(Record{});
  EXPECT_EQ(record.tid, Tid{9});
  EXPECT_EQ(record.ts, 1234);
  const auto& sample = std::get<CpuSample>(record.body);
  EXPECT_EQ(sample.registers.get(Reg::sp), 0x7000U);
  EXPECT_EQ(sample.registers.get(Reg::ip), 0x4010U);
  EXPECT_EQ(sample.registers.get(Reg::bp), std::nullopt);
  EXPECT_EQ(sample.stack.size(), 8U);
}

TEST(PerfRecords, ACutRecordIsRefusedAtEveryLength) {
  for (std::size_t size = 0; size < 8 * kSample.size(); ++size) {
    EXPECT_FALSE(decode(bytes_of(kSample).first(size), kWithStack)) << size;
  }
}

TEST(PerfRecords, ASwitchTakesItsThreadAndTimeFromTheTrailer) {
  const Words words{pair_of(PERF_RECORD_SWITCH,
                            PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT),
                    pair_of(7, 9), 55};
  const Record record = decode(bytes_of(words), kWithStack).value_or(Record{});
  EXPECT_EQ(record.pid, Pid{7});
  EXPECT_EQ(record.ts, 55);
  EXPECT_TRUE(std::get<Switch>(record.body).out);
  EXPECT_TRUE(std::get<Switch>(record.body).preempted);
}

TEST(PerfRings, EveryMappingArrivesInOrderAcrossTheRingsEnd) {
  PerfRings rings(side_band_attr(), 64 << 10);
  if (const int error = rings.follow_thread(Tid{gettid()})) {
    GTEST_SKIP() << "the kernel refuses perf events: " << errno_text(error);
  }
  constexpr std::size_t kSize = 3 * 4096;
  std::size_t seen = 0;
  Nanos last = 0;
  for (int round = 0; round < 50; ++round) {
    for (int i = 0; i < 100; ++i) {
      munmap(mmap(nullptr, kSize, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0), kSize);
    }
    rings.drain([&](const Record& record) {
      EXPECT_GE(record.ts, std::exchange(last, record.ts));
      const auto* mapping = std::get_if<Mapping>(&record.body);
      if (mapping != nullptr && mapping->shared && mapping->size == kSize) ++seen;
    });
  }
  EXPECT_EQ(seen, 5000U);
}

}  // namespace
}  // namespace dwell::perf
