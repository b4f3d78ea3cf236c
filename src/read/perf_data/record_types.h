// The types of record that the writers of perf.data add to the kernel's.
#pragma once

#include <cstdint>
#include <string_view>

namespace dwell::perf {

enum FileRecordType : std::uint32_t {
  kAttrRecord = 64,
  kEventTypeRecord = 65,
  kTracingDataRecord = 66,
  kBuildIdRecord = 67,
  kFinishedRoundRecord = 68,
  kAuxTraceRecord = 71,
  kEventUpdateRecord = 78,
  kFeatureRecord = 80,
  kCompressedRecord = 81,
  kCompressed2Record = 83,
  // simpleperf's. They keep the upper half of their size where others have flags.
  kFirstSimpleperfRecord = 32768,
  kSplitRecord = 32772,
  kSplitEndRecord = 32773,
  kEventIdRecord = 32774,
  kSimpleperfTracingDataRecord = 32777,
  kLastSimpleperfRecord = 32778,
};

// As `perf report --stats` has it. Empty for an unknown type.
std::string_view record_type_name(std::uint32_t type);

}  // namespace dwell::perf
