#include "read/perf_data/record_types.h"

#include <vector>

#include "base/text.h"

namespace dwell::perf {

std::string_view record_type_name(std::uint32_t type) {
  static const std::vector<std::string_view> of_kernel = split(
      " MMAP LOST COMM EXIT THROTTLE UNTHROTTLE FORK READ SAMPLE MMAP2 AUX ITRACE_START "
      "LOST_SAMPLES SWITCH SWITCH_CPU_WIDE NAMESPACES KSYMBOL BPF_EVENT CGROUP TEXT_POKE "
      "AUX_OUTPUT_HW_ID CALLCHAIN_DEFERRED",
      ' ');
  static const std::vector<std::string_view> of_perf = split(
      "ATTR EVENT_TYPE TRACING_DATA BUILD_ID FINISHED_ROUND ID_INDEX AUXTRACE_INFO AUXTRACE "
      "AUXTRACE_ERROR THREAD_MAP CPU_MAP STAT_CONFIG STAT STAT_ROUND EVENT_UPDATE TIME_CONV "
      "FEATURE COMPRESSED FINISHED_INIT COMPRESSED2 BPF_METADATA SCHEDSTAT_CPU SCHEDSTAT_DOMAIN",
      ' ');
  static const std::vector<std::string_view> of_simpleperf = split(
      " KERNEL_SYMBOL DSO SYMBOL SPLIT SPLIT_END EVENT_ID CALLCHAIN UNWINDING_RESULT "
      "SIMPLEPERF_TRACING_DATA DEBUG",
      ' ');
  if (type < of_kernel.size()) return of_kernel[type];
  if (type - kAttrRecord < of_perf.size()) return of_perf[type - kAttrRecord];
  type -= kFirstSimpleperfRecord;
  return type < of_simpleperf.size() ? of_simpleperf[type] : "";
}

}  // namespace dwell::perf
