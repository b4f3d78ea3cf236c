#include <fmt/core.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include <vector>

#include "base/text.h"
#include "read/perf_data/event_table.h"

namespace dwell::perf {
namespace {

// Empty past the end of the list.
std::string word_at(std::uint64_t index, std::string_view list) {
  const std::vector<std::string_view> words = split(list, ' ');
  return index < words.size() ? std::string(words[index]) : "";
}

std::string cache_name(std::uint64_t config) {
  const std::string cache = word_at(config & 0xff, "L1-dcache L1-icache LLC dTLB iTLB branch node");
  const bool misses = (config >> 16 & 0xff) == PERF_COUNT_HW_CACHE_RESULT_MISS;
  const std::string operation =
      word_at(config >> 8 & 0xff,
              misses ? "load-misses store-misses prefetch-misses" : "loads stores prefetches");
  return cache.empty() || operation.empty() ? "" : cache + "-" + operation;
}

std::string breakpoint_name(const FileEvent& event) {
  const auto letter = [&](std::uint32_t access, const char* text) {
    return (event.breakpoint_type & access) != 0 ? text : "";
  };
  return fmt::format("mem:{:#x}:{}{}{}", event.breakpoint_address, letter(HW_BREAKPOINT_R, "r"),
                     letter(HW_BREAKPOINT_W, "w"), letter(HW_BREAKPOINT_X, "x"));
}

std::string bare_name(const FileEvent& event) {
  // On a hybrid CPU, the upper half says which PMU counts it.
  const std::uint64_t generic = event.config & UINT32_MAX;
  switch (event.type) {
    case PERF_TYPE_HARDWARE:
      return word_at(generic,
                     "cycles instructions cache-references cache-misses branches branch-misses "
                     "bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles");
    case PERF_TYPE_SOFTWARE:
      return word_at(event.config,
                     "cpu-clock task-clock page-faults context-switches cpu-migrations "
                     "minor-faults major-faults alignment-faults emulation-faults dummy "
                     "bpf-output cgroup-switches");
    case PERF_TYPE_HW_CACHE: return cache_name(generic);
    case PERF_TYPE_RAW: return fmt::format("raw {:#x}", event.config);
    case PERF_TYPE_BREAKPOINT: return breakpoint_name(event);
    default: return "";
  }
}

// perf's versions disagree on when to add H for the host, so that is left out.
std::string modifiers_of(const FileEvent& event) {
  std::string text;
  if (event.has(FileEvent::exclude_kernel) || event.has(FileEvent::exclude_user) ||
      event.has(FileEvent::exclude_hv)) {
    if (!event.has(FileEvent::exclude_kernel)) text += 'k';
    if (!event.has(FileEvent::exclude_user)) text += 'u';
    if (!event.has(FileEvent::exclude_hv)) text += 'h';
  }
  text.append(event.flags >> FileEvent::precise_ip & 3, 'p');
  if (event.has(FileEvent::exclude_host) && !event.has(FileEvent::exclude_guest)) text += 'G';
  return text.empty() ? "" : ":" + text;
}

}  // namespace

std::string generic_name_of(const FileEvent& event) {
  if (event.type == PERF_TYPE_TRACEPOINT) return fmt::format("tracepoint:{}", event.config);
  const std::string name = bare_name(event);
  return (name.empty() ? fmt::format("type{}/{:#x}/", event.type, event.config) : name) +
         modifiers_of(event);
}

}  // namespace dwell::perf
